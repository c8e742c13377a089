//! Parses a command line, and answers an unknown flag with the right ones.

use std::ffi::OsString;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{ArgMatches, Command, Error};
use itertools::Itertools;

pub fn parse(mut command: Command, arguments: &[OsString]) -> Result<ArgMatches, Error> {
    command.try_get_matches_from_mut(arguments).map_err(|mut error| {
        if error.kind() == ErrorKind::UnknownArgument {
            command.build();
            let named = arguments
                .iter()
                .fold(&command, |own, word| own.find_subcommand(word).unwrap_or(own));
            let flags = named
                .get_arguments()
                .filter(|own| !own.is_hide_set())
                .filter_map(|own| own.get_long());
            let mut tips = match error.get(ContextKind::Suggested) {
                Some(ContextValue::StyledStrs(tips)) => tips.clone(),
                _ => Vec::new(),
            };
            tips.push(
                format!("the flags of `{}` are --{}", named.get_name(), flags.format(", --"))
                    .into(),
            );
            error.insert(ContextKind::Suggested, ContextValue::StyledStrs(tips));
        }
        error
    })
}
