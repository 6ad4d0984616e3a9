//! Which files are a job's logs, and what their names tell.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::prefix::Who;
use crate::error::{Context, Result};
use crate::text::log::{groups, regex};
use crate::{hostlist, input};

/// What lies beside a job's logs and is none. Source code would quote the very messages that are looked for.
const NO_LOGS: &str = "bin c cc ckpt cpp cu cuh db distcp h h5 ipynb jpg json md npy npz o pdf pickle pkl png pt pth \
                       py pyc rs safetensors sbatch sh so sqlite tar toml wandb yaml yml zip";

pub struct Source {
    pub path: PathBuf,
    /// It was found in a directory, and may be passed over if it is not text.
    pub found: bool,
}

/// The files, and those under the directories, each once.
pub fn sources(paths: &[PathBuf]) -> Result<Vec<Source>> {
    let mut sources = Vec::new();
    for path in paths {
        if path == "-" || !path.is_dir() {
            sources.push(Source { path: path.clone(), found: false });
            continue;
        }
        let by_number = |a: &walkdir::DirEntry, b: &walkdir::DirEntry| {
            let (a, b) = (a.file_name().to_string_lossy(), b.file_name().to_string_lossy());
            hostlist::order(&a).cmp(&hostlist::order(&b))
        };
        let is_shown =
            |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
        for entry in WalkDir::new(path).sort_by(by_number).into_iter().filter_entry(is_shown) {
            let path = entry.context(input::name(path))?.into_path();
            let name = input::unpacked_name(&path);
            let is_other = |(_, ending): (&str, &str)| NO_LOGS.split_whitespace().any(|other| other == ending);
            if path.is_file() && !name.rsplit_once('.').is_some_and(is_other) {
                sources.push(Source { path, found: true });
            }
        }
    }
    let mut seen = std::collections::HashSet::new();
    sources.retain(|source| seen.insert(source.path.canonicalize().unwrap_or_else(|_| source.path.clone())));
    Ok(sources)
}

/// The process whose own file this is: `rank5.log`, mpirun's `rank.5/stderr`, or torchrun's `attempt_0/5/stderr.log`.
pub fn owner(path: &Path) -> Who {
    let path = path.to_string_lossy();
    let number = |regex| groups(regex, &path).and_then(|[number]| number.parse().ok());
    Who {
        rank: number(regex!(r"(?i)(?:^|[^a-z_]|[^el]_)rank[._-]?(\d+)(?:[^/\d][^/]*|/std\w+[^/]*)?$")),
        local: number(regex!(r"attempt_\d+/(\d+)/[^/]+$")),
        task: number(regex!(r"(?i)(?:^|[^a-z])task[._-]?(\d+)(?:[^/\d][^/]*)?$")),
        ..Who::default()
    }
}

/// The stretches of a path that could be a host's name, from the file's own name outwards and the longest first.
pub fn possible_hosts(path: &Path) -> Vec<String> {
    let mut names = Vec::new();
    for part in path.iter().rev().take(2).map(|part| part.to_string_lossy()) {
        let cuts: Vec<usize> = part.match_indices(['.', '-', '_']).map(|(at, _)| at).collect();
        let starts = [0].into_iter().chain(cuts.iter().map(|cut| cut + 1));
        let stretches = |start: usize| {
            cuts.iter().copied().chain([part.len()]).filter(move |&end| end > start).map(move |end| start..end)
        };
        let mut stretches: Vec<_> = starts.flat_map(stretches).collect();
        stretches.sort_by_key(|stretch| std::cmp::Reverse(stretch.len()));
        names.extend(stretches.into_iter().map(|stretch| part[stretch].to_owned()));
    }
    names
}

/// Whether a file that starts with this line is something other than text. A crash leaves NULs in logs too.
pub fn is_binary(first_line: &[u8]) -> bool {
    let head = &first_line[..first_line.len().min(1024)];
    let controls = head.iter().filter(|byte| matches!(byte, 1..=6 | 14..=26 | 28..=31 | 127)).count();
    controls > 1 && controls * 50 > head.len()
}

/// Whether `file` is an archive, a checkpoint or the like. One that cannot be unpacked is not: that must be reported.
pub fn is_other_data(file: &File) -> bool {
    let mut head = [0; 1024];
    let head = file.read_at(&mut head, 0).map_or(&[][..], |length| &head[..length]);
    if input::is_plain(file, 0) {
        is_binary(head)
    } else {
        input::text(Box::new(head)).is_err_and(|error| error.hint.is_some())
    }
}
