//! Validates a command's output paths before it starts any work.

use std::path::Path;

use super::CliError;
use crate::storage::{FileKind, check_path_writable, is_same_file};

/// Returns an error if a path in `outputs` is also in `inputs`, is duplicated or is not writable.
/// `None` entries are skipped.
pub(super) fn validate_output_paths(
    inputs: &[Option<&Path>],
    outputs: &[(Option<&Path>, &dyn FileKind)],
) -> Result<(), CliError> {
    let outputs: Vec<_> = outputs.iter().filter_map(|&(path, kind)| Some((path?, kind))).collect();
    for (index, &(path, _)) in outputs.iter().enumerate() {
        let create_usage_error =
            |reason| Err(CliError::Usage(format!("{}: {reason}", path.display())));
        if inputs.iter().flatten().any(|input| is_same_file(input, path)) {
            return create_usage_error("the output would overwrite an input file");
        }
        if outputs[..index].iter().any(|(other, _)| is_same_file(other, path)) {
            return create_usage_error("the same file is given for two outputs");
        }
    }
    Ok(outputs.into_iter().try_for_each(|(path, kind)| check_path_writable(path, kind))?)
}
