//! Finds a program's shared libraries in the order of the GNU loader, without running anything.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use itertools::{Itertools, chain};

use super::elf::Elf;
use super::shell::Scope;
use crate::command_line::os_text::{pack, unpack};

pub const VARIABLES: [&str; 2] = ["LD_PRELOAD", "LD_LIBRARY_PATH"];

/// The folders of the loader's cache, and then its defaults.
static USUAL_FOLDERS: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let included = Path::new("/etc/ld.so.conf.d").read_dir().into_iter().flatten().flatten();
    let included = included.map(|entry| entry.path()).sorted();
    let lists = included.filter(|path| path.extension().is_some_and(|end| end == "conf"));
    let lists = lists.chain(["/etc/ld.so.conf".into()]);
    let text = lists.filter_map(|list| std::fs::read_to_string(list).ok()).join("\n");
    let folders = text.lines().filter_map(|line| line.split('#').next()).map(str::trim);
    let defaults = ["/lib64", "/usr/lib64", "/lib", "/usr/lib"];
    folders.filter(|line| line.starts_with('/')).chain(defaults).map(PathBuf::from).collect()
});

/// Each library that `program` loads at its start, by name, with its file if there is one.
pub fn of(program: &Path, scope: &Scope) -> Vec<(String, Option<PathBuf>)> {
    let Some(mut elf) = Elf::read(program) else { return Vec::new() };
    // The loader resolves links for the origin of the program, and not for that of a library.
    let program = program.canonicalize().unwrap_or_else(|_| program.to_owned());
    let [preloads, of_user] = VARIABLES.map(|name| scope.variable(name).unwrap_or_default());
    let preloads = preloads.split([':', ' ']).filter(|name| !name.is_empty());
    elf.needed.splice(..0, preloads.map(str::to_owned));
    let of_user = folders(Some(&of_user), &program, scope);
    let (target, mut names, mut found) = (elf.target, HashSet::new(), Vec::new());
    let mut queue = VecDeque::from([(program, elf, Vec::new())]);
    while let Some((path, elf, inherited)) = queue.pop_front() {
        // An rpath also holds for the libraries' libraries. A runpath does not, and overrules it.
        let has_runpath = elf.runpath.is_some();
        let of_this_file = folders(elf.rpath.as_deref().filter(|_| !has_runpath), &path, scope);
        let rpath = [of_this_file, inherited].concat();
        let runpath = folders(elf.runpath.as_deref(), &path, scope);
        for name in elf.needed.into_iter().filter(|name| names.insert(name.clone())) {
            let first = rpath.iter().filter(|_| !has_runpath);
            let candidates = match name.contains('/') {
                true => folders(Some(&name), &path, scope),
                false => chain!(first, &of_user, &runpath, &*USUAL_FOLDERS)
                    .map(|folder| folder.join(unpack(&name)))
                    .collect(),
            };
            let library = candidates.into_iter().find_map(|file| {
                Elf::read(&file).filter(|elf| elf.target == target).map(|elf| (file, elf))
            });
            found.push((name, library.as_ref().map(|(file, _)| file.clone())));
            queue.extend(library.map(|(file, elf)| (file, elf, rpath.clone())));
        }
    }
    found
}

/// The entries of a search path of `file`. An empty entry is the current folder.
fn folders(list: Option<&str>, file: &Path, scope: &Scope) -> Vec<PathBuf> {
    let origin = std::path::absolute(file).unwrap_or_default();
    let origin = pack(origin.parent().unwrap_or(&origin));
    let multiarch = format!("lib/{}-linux-gnu", std::env::consts::ARCH);
    let filled = |text: &str, name: &str, value: &str| {
        text.replace(&format!("${{{name}}}"), value).replace(&format!("${name}"), value)
    };
    let entries = list.filter(|list| !list.is_empty()).into_iter().flat_map(|list| list.split(':'));
    // The value of `$LIB` is built into the loader.
    let entries = entries.cartesian_product([&*multiarch, "lib64", "lib"]);
    let entries = entries.map(|(entry, lib)| filled(&filled(entry, "LIB", lib), "ORIGIN", &origin));
    entries.dedup().map(|entry| scope.path(&entry)).collect()
}
