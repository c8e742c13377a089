//! Source lines and whole stacks.

use anyhow::Result;

use super::{ComputedTable, Rows, labelled};
use crate::analysis::source_lines::{LineShare, Selection};
use crate::analysis::{paths, source_files};
use crate::campaign::run::RunKey;
use crate::row;

/// A page has this many instances, since each page finds the instances anew.
const INSTANCES_PER_PAGE: usize = 200;

pub const INSTANCE_LINES: ComputedTable = ComputedTable {
    name: "instance_lines",
    arguments: &["function"],
    columns: "function, module, instance, file, line, share, instances",
    about: "Each source line's share of each instance, for all functions or one. Code without a line has no file. `instances` counts all that have lines.",
    rows: Rows::Paged(|analysis, arguments, page| {
        let selection = Selection::new(analysis, arguments.text(0).as_deref())?;
        let Some(instances) = selection.instances.chunks(INSTANCES_PER_PAGE).nth(page) else {
            return Ok(None);
        };
        let mut rows = Vec::new();
        for instance in instances {
            for LineShare { place, group, share } in selection.shares(analysis, instance)? {
                let (file, line) = place.unzip();
                let rest = row![instance.name(), file, line, share, selection.instances.len()];
                rows.push(labelled(analysis, group, rest)?);
            }
        }
        Ok(Some(rows))
    }),
};

pub const SOURCE_LINES: ComputedTable = ComputedTable {
    name: "source_lines",
    arguments: &["folder", "file"],
    columns: "line, text",
    about: "The text of the one file below a folder whose path ends most like `file`.",
    rows: Rows::All(|analysis, arguments| {
        let Some((folder, file)) = arguments.text(0).zip(arguments.text(1)) else {
            return Ok(Vec::new());
        };
        let lines = (1usize..).zip(source_files::read(analysis, &folder, &file)?);
        Ok(lines.map(|(line, text)| row![line, text]).collect())
    }),
};

pub const STACKS: ComputedTable = ComputedTable {
    name: "stacks",
    arguments: &[],
    columns: "run_id, instance, config, stack, share, repeat",
    about: "Each call stack of each run, root first and joined by `;`, with the share of the samples that end there.",
    rows: Rows::Paged(|analysis, _, page| {
        let Some(instance) = analysis.instances_with_stacks()?.get(page) else { return Ok(None) };
        analysis.keep_apart("config");
        let mut rows = Vec::new();
        for run in instance.iter() {
            let RunKey { instance, config, repeat } = &run.key;
            let row = |(stack, share)| {
                row![run.id as usize, &**instance, &**config, stack, share, &**repeat]
            };
            rows.extend(paths::of_run(analysis, run)?.into_iter().map(row));
        }
        Ok(Some(rows))
    }),
};

pub const INSTANCE_PATHS: ComputedTable = ComputedTable {
    name: "instance_paths",
    arguments: &["function"],
    columns: "instance, stack, share, instances",
    about: "On each instance, the stacks down to a function's outermost call, with the share of all that it calls there. `instances` counts all that have stacks.",
    rows: Rows::Paged(|analysis, arguments, page| {
        let target = analysis.find_frame(&arguments.required(0)?)?;
        let instances = analysis.instances_with_stacks()?;
        let of_instance = |instance| -> Result<_> {
            let shares = paths::down_to(analysis, instance, target)?.into_iter();
            Ok(shares
                .map(|(stack, share)| row![instance.name(), stack, share, instances.len()])
                .collect())
        };
        instances.get(page).map(of_instance).transpose()
    }),
};
