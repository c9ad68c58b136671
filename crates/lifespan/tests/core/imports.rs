//! No modules of one crate import each other in a circle.
//!
//! A file imports the file that defines an item, through any number of re-exports. So a parent
//! that only declares and re-exports is part of no circle.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

/// The names on the way to a module or an item.
type Names = Vec<String>;

#[derive(Default)]
struct Source {
    /// What each `use` brings into scope. A glob is under `*`.
    imports: Vec<(String, Names)>,
    /// The paths that the code names, single words included.
    paths: Vec<Names>,
}

/// The words and the punctuation, without comments, strings and characters.
fn tokens(mut text: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let past = |text: &str, from: usize, end: &str| {
        (text[from..].find(end)).map_or(text.len(), |at| from + at + end.len())
    };
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let (length, is_kept) = match first {
            '/' if text.starts_with("//") => (past(text, 2, "\n"), false),
            'r' if text.starts_with("r#\"") => (past(text, 3, "\"#"), false),
            '\'' if text.starts_with("'\\") => (past(text, 3, "'"), false),
            '\'' if text.chars().nth(2) == Some('\'') => (past(text, 1, "'"), false),
            '"' => {
                let mut is_escaped = false;
                let is_end = |c| {
                    !std::mem::replace(&mut is_escaped, false) && {
                        is_escaped = c == '\\';
                        c == '"'
                    }
                };
                (
                    text[1..].find(is_end).map_or(text.len(), |at| at + 2),
                    false,
                )
            }
            ':' if text.starts_with("::") => (2, true),
            _ if is_word(first) => (text.find(|c| !is_word(c)).unwrap_or(text.len()), true),
            _ => (first.len_utf8(), !first.is_whitespace()),
        };
        tokens.extend(is_kept.then(|| &text[..length]));
        text = &text[length..];
    }
    tokens
}

impl Source {
    fn parse(text: &str) -> Self {
        let tokens = tokens(text);
        let (mut source, mut at) = (Self::default(), 0);
        while let Some(&token) = tokens.get(at) {
            let before = at.checked_sub(1).map_or("", |at| tokens[at]);
            at += 1;
            if token == "use" && tokens[at] != "<" {
                let length = tokens[at..].iter().position(|&token| token == ";").unwrap();
                // A private import counts even if nothing names it, as for a trait.
                source.add_use(&tokens[at..=at + length], !["pub", ")"].contains(&before));
                at += length;
            } else if before == "::" {
                source.paths.last_mut().unwrap().push(token.into());
            } else if token != "::" && ![".", "mod", "fn"].contains(&before) {
                source.paths.push(vec![token.into()]);
            }
        }
        source
    }

    fn add_use(&mut self, tree: &[&str], is_private: bool) {
        let (mut path, mut depths, mut alias) = (Names::new(), vec![0], None);
        let mut tree = tree.iter();
        while let Some(&token) = tree.next() {
            match token {
                "::" => {}
                "as" => alias = tree.next().map(|&name| name.to_owned()),
                "{" => depths.push(path.len()),
                "," | "}" | ";" => {
                    if path.len() > depths[depths.len() - 1] {
                        let mut path = path.clone();
                        path.pop_if(|last| last == "self");
                        let name = alias.take().unwrap_or_else(|| path[path.len() - 1].clone());
                        path.pop_if(|last| last == "*");
                        self.paths.extend(is_private.then(|| path.clone()));
                        self.imports.push((name, path));
                    }
                    depths.pop_if(|_| token == "}");
                    path.truncate(depths[depths.len() - 1]);
                }
                name => path.push(name.into()),
            }
        }
    }
}

/// The files of a crate, by their modules.
struct Crate(BTreeMap<Names, Source>);

impl Crate {
    fn read(&mut self, folder: &Path, module: &[String]) {
        for path in fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
        {
            let mut module = module.to_vec();
            module.push(path.file_stem().unwrap().to_str().unwrap().into());
            if path.is_dir() {
                self.read(&path, &module);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                module.pop_if(|name| name == "lib" || name == "mod");
                (self.0).insert(module, Source::parse(&fs::read_to_string(path).unwrap()));
            }
        }
    }

    /// The module that `path` names or is defined in, and whether it names an item.
    fn resolve(&self, from: &[String], path: &[String], depth: u32) -> Option<(Names, bool)> {
        let mut module = from.to_vec();
        for (index, name) in path.iter().enumerate() {
            let child = [&module[..], std::slice::from_ref(name)].concat();
            let imports = &self.0.get(&module)?.imports;
            // A function may share its module's name, but only a module has a path going on.
            let imported = imports.iter().find(|(known, _)| known == name);
            let is_last = index + 1 == path.len();
            match name.as_str() {
                "crate" => module.clear(),
                "super" => _ = module.pop(),
                "self" => {}
                _ if self.0.contains_key(&child) && !(is_last && imported.is_some()) => {
                    module = child
                }
                _ => match imported.filter(|_| depth < 8) {
                    Some((_, path)) => match self.resolve(&module, path, depth + 1)? {
                        (found, false) => module = found,
                        item => return Some(item),
                    },
                    // A first word that is not imported is local, or another crate.
                    None => return (index > 0).then_some((module, true)),
                },
            }
        }
        Some((module, false))
    }

    fn imported_by(&self, module: &Names) -> BTreeSet<Names> {
        let source = &self.0[module];
        let named = source
            .paths
            .iter()
            .filter_map(|path| self.resolve(module, path, 0));
        let globs = source.imports.iter().filter(|(name, _)| name == "*");
        (named.filter(|(_, is_item)| *is_item))
            .chain(globs.filter_map(|(_, path)| self.resolve(module, path, 0)))
            .map(|(found, _)| found)
            .filter(|found| found != module)
            .collect()
    }

    /// The shortest circle through each module that is in one.
    fn circles(&self) -> BTreeSet<String> {
        let imports: BTreeMap<_, _> = self.0.keys().map(|m| (m, self.imported_by(m))).collect();
        let circle_through = |start| {
            let (mut ways, mut seen) = (vec![vec![start]], BTreeSet::new());
            for next in 0.. {
                let way: Vec<&Names> = ways.get(next)?.clone();
                for module in &imports[way[way.len() - 1]] {
                    if module == start {
                        return Some(way);
                    }
                    ways.extend(seen.insert(module).then(|| [&way[..], &[module]].concat()));
                }
            }
            None
        };
        let describe = |mut way: Vec<&Names>| {
            let first = (0..way.len()).min_by_key(|&index| way[index]).unwrap();
            way.rotate_left(first);
            Vec::from_iter(way.iter().map(|module| module.join("::"))).join(" -> ")
        };
        self.0
            .keys()
            .filter_map(circle_through)
            .map(describe)
            .collect()
    }
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let (mut circles, mut files) = (Vec::new(), 0);
    for folder in fs::read_dir(crates).unwrap().map(|entry| entry.unwrap()) {
        let mut sources = Crate(BTreeMap::new());
        sources.read(&folder.path().join("src"), &[]);
        files += sources.0.len();
        let name = folder.file_name().into_string().unwrap();
        circles.extend(
            sources
                .circles()
                .iter()
                .map(|circle| format!("{name}: {circle}")),
        );
    }
    assert!(files > 100, "the sources have moved");
    assert!(circles.is_empty(), "\n{}", circles.join("\n"));
}

#[test]
fn a_circle_is_found_through_re_exports_and_a_parent_that_only_re_exports_is_in_none() {
    let circles = |files: &[(&str, &str)]| {
        let names = |module: &str| module.split_terminator("::").map(String::from).collect();
        let files = files
            .iter()
            .map(|&(module, text)| (names(module), Source::parse(text)));
        Vec::from_iter(Crate(files.collect()).circles())
    };
    let mut files = [
        ("", "mod a; mod b;"),
        ("a", "mod inner; pub use inner::{Item as Renamed, other};"),
        (
            "a::inner",
            "use crate::{b::{self}}; pub struct Item(b::Part);",
        ),
        (
            "b",
            "pub struct Part; // crate::a::Renamed\n const S: &str = \"crate::a::Renamed\";",
        ),
    ];
    assert_eq!(circles(&files), [""; 0]);
    files[3].1 = "pub struct Part(Box<crate::a::Renamed>);";
    assert_eq!(circles(&files), ["a::inner -> b"]);
    files[1].1 = "mod inner; pub use inner::Item; pub struct Whole(Item);";
    files[2].1 = "use super::Whole; pub struct Item(Box<Whole>);";
    assert_eq!(circles(&files), ["a -> a::inner"]);
}
