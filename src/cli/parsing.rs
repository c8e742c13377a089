//! Parses a command line, and answers an unknown flag with the right ones.

use std::ffi::OsString;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Arg, ArgMatches, Command, Error};
use itertools::Itertools;

pub fn parse(mut command: Command, arguments: &[OsString]) -> Result<ArgMatches, Error> {
    command.try_get_matches_from_mut(arguments).map_err(|mut error| {
        if error.kind() == ErrorKind::UnknownArgument {
            command.build();
            let named = arguments
                .iter()
                .fold(&command, |parent, word| parent.find_subcommand(word).unwrap_or(parent));
            let visible = named.get_arguments().filter(|argument| !argument.is_hide_set());
            let flags = visible.filter_map(Arg::get_long).format(", --");
            let mut tips = match error.get(ContextKind::Suggested) {
                Some(ContextValue::StyledStrs(tips)) => tips.clone(),
                _ => Vec::new(),
            };
            tips.push(format!("the flags of `{}` are --{flags}", named.get_name()).into());
            error.insert(ContextKind::Suggested, ContextValue::StyledStrs(tips));
        }
        error
    })
}
