//! Masks the secrets in a run's config and tags.

use super::factors;
use crate::command_line::{Secrets, mask_text};
use crate::profile::report::{COMMAND_TAG, COMMAND_TEMPLATE_TAG, Tags};

/// For tags of any origin.
pub fn mask_tags(tags: &mut Tags) {
    for (name, value) in tags {
        *value = match name.as_str() {
            COMMAND_TAG => Secrets::of(value, &Tags::new()).mask_command(value),
            _ => mask_text(value),
        };
    }
}

/// For a run of `record`, whose config may be made of its factors.
pub fn mask_recorded_run(config: &mut String, tags: &mut Tags) {
    let secrets = Secrets::of(tags.get(COMMAND_TEMPLATE_TAG).map_or("", String::as_str), tags);
    let in_config = factors::of(config);
    let is_made_of_tags =
        in_config.iter().all(|(name, value)| tags.get(*name).is_some_and(|tag| tag == value));
    let masked: Vec<_> =
        in_config.iter().map(|(name, value)| (*name, secrets.mask_parameter(value))).collect();
    let has_secret = masked.iter().zip(&in_config).any(|((_, masked), (_, given))| masked != given);
    if is_made_of_tags && has_secret {
        *config = factors::join(masked.iter().map(|(name, value)| (*name, value.as_str())));
    }
    for (name, value) in tags {
        *value = match name.as_str() {
            COMMAND_TAG => secrets.mask_command(value),
            COMMAND_TEMPLATE_TAG => secrets.mask_compared_command(value),
            _ => secrets.mask_parameter(value),
        };
    }
}

/// For a run whose config is its command, as hyperfine's are.
pub fn mask_named_by_command(config: &mut String, parameters: &mut Tags) {
    let secrets = Secrets::of(config, parameters);
    *config = secrets.mask_name(config);
    parameters.values_mut().for_each(|value| *value = secrets.mask_parameter(value));
}
