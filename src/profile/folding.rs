//! Normalises names, so that they match across builds or across template instantiations.

use regex::regex;

/// `function` without clone suffixes, symbol versions, build hashes, addresses and OpenMP line numbers. A
/// compiler numbers its clones, or adds `.cold` to a name without dots, so `Tree.clone` is a method.
pub fn function_name(function: &str) -> String {
    // Every rule needs one of these substrings, and compiling the rules takes 5% of a `top`.
    if ![".", "@", "::h", "_INTERNAL", "__par_", "$$", " at 0x"]
        .iter()
        .any(|part| function.contains(part))
    {
        return function.to_owned();
    }
    let varying = regex!(
        r"(?x-u) \ \[clone\ \.[\w.]+\]
        | \.(?:isra|constprop|part|cold|lto_priv|llvm|clone|specialized|__uniq)(?:\.\d+)+\b(?:\.cold\b(?:\.\d+)?)?
        | \.localalias\b(?:\.\d+)?
        | ^(?<undotted>(?u:[^.])+(?:\._omp_fn\.\d+)?)\.(?:cold|isra|constprop)$
        | (?<lambda>\$\$Lambda)(?:\$\d+)?[/.](?:0x)?[0-9a-f]+\b
        | @@?[A-Z]+_[\w.]+$
        | ::h[0-9a-f]{16}$
        | \ at\ 0x[0-9a-fA-F]+(?<builtin>>)$
        | (?<kept>\$omp\$[a-z_]+)(?::\d+)?@[\w.:]+
        | (?<scope>_INTERNAL)\w*[0-9a-f]{8}\b
        | _\d+(?<region>__par_(?:region|loop)\d+)[_\d]*"
    );
    varying
        .replace_all(function, "${undotted}${lambda}${kept}${scope}${region}${builtin}")
        .into_owned()
}

/// `module` without its version: `libc-2.29.so` and `libc.so.6` are both `libc.so`. A Python file loses
/// the folders that differ between checkouts and installations.
pub fn module_name(module: &str) -> String {
    if module.ends_with(".py") {
        let folders = regex!(r"^(?:.*[/\\])?(?<package>[^/\\]+[/\\]__\w+__\.py)$|^.*[/\\]");
        return installed_name(module)
            .unwrap_or_else(|| folders.replace(module, "${package}").into_owned());
    }
    let versioned = regex!(
        r"(?-u)(?:-r?\d+(?:[._]\w+)*|-[0-9a-f]{8}|\.cpython-[\w-]+|(?:\.\d+)+)?(?<kind>\.(?:so|dll|dylib))(?:\.\d+)*$|^(?<kernel>vmlinux)-\d[\w.+-]*$"
    );
    versioned.replace(module, "${kind}${kernel}").into_owned()
}

/// The name of a Python file in an installed package, such as `a/b.py`, or in the standard library,
/// such as `python/json/decoder.py`.
pub fn installed_name(file: &str) -> Option<String> {
    let installed = regex!(r"^.*[/\\](?:(?:site|dist)-packages|(python)[0-9][0-9.t]*)[/\\](.*)$");
    let found = installed.captures(file)?;
    Some(format!("{}{}", if found.get(1).is_some() { "python/" } else { "" }, &found[2]))
}

/// `function` with every list of template arguments emptied: `sort<int*, less<int>>` is `sort<>`.
pub fn template_name(function: &str) -> String {
    let mut name = String::new();
    let mut depth = 0usize;
    let mut rest = function;
    while let Some(character) = rest.chars().next() {
        // The angle brackets of `operator<<` and `->` open and close nothing.
        let operators = ["operator<=>", "operator<<", "operator>>", "operator<", "operator>", "->"];
        let operator = operators.into_iter().find(|operator| rest.starts_with(operator));
        let (token, after) = rest.split_at(operator.map_or(character.len_utf8(), str::len));
        // Rust's `<Type as Trait>::method`, Java's `<init>` and Python's `<lambda>` are not arguments.
        let is_name = name.is_empty()
            || name.ends_with('.')
            || rest.starts_with("<init>")
            || rest.starts_with("<clinit>");
        let opens = token == "<" && (depth > 0 || !is_name);
        if token == ">" {
            depth = depth.saturating_sub(1);
        }
        if depth == 0 {
            name.push_str(token);
        }
        depth += usize::from(opens);
        rest = after;
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn build_differences_fold() {
        for (spelt, folded) in [
            ("grow.isra.3", "grow"),
            ("grow.constprop.0.cold", "grow"),
            ("grow(int) [clone .part.7]", "grow(int)"),
            ("sum$omp$parallel_for@74", "sum$omp$parallel_for"),
            ("_INTERNAL_25_____src_kmp_cpp_ddfed41b::wait", "_INTERNAL::wait"),
            ("memcpy@@GLIBC_2.14", "memcpy"),
            ("func@0x4194d0", "func@0x4194d0"),
            ("rank._omp_fn.1", "rank._omp_fn.1"),
            ("main.partition", "main.partition"),
            ("grow.cold", "grow"),
            ("<built-in method f of type object at 0x7f3a>", "<built-in method f of type object>"),
            ("rank._omp_fn.1.cold", "rank._omp_fn.1"),
            ("java.util.ArrayList.clone", "java.util.ArrayList.clone"),
            ("pkg.Weather.cold", "pkg.Weather.cold"),
            ("pkg.part.Tree.grow", "pkg.part.Tree.grow"),
            ("App$$Lambda$14/0x0000000800c03000.run", "App$$Lambda.run"),
        ] {
            assert_eq!(function_name(spelt), folded);
        }
        for module in ["libc-2.29.so", "libc.so.6", "libc.so"] {
            assert_eq!(module_name(module), "libc.so");
        }
        assert_eq!(module_name("libiomp5.so"), "libiomp5.so");
        assert_eq!(module_name("/old/solver.py"), "solver.py");
        assert_eq!(module_name("/old/clay/__init__.py"), "clay/__init__.py");
        assert_eq!(module_name("/env/lib/python3.11/site-packages/a/b.py"), "a/b.py");
        assert_eq!(module_name("/usr/lib/python3.11/types.py"), "python/types.py");
    }

    #[test]
    fn template_arguments_fold_but_operators_stay() {
        assert_eq!(template_name("std::sort<int*, less<int> >"), "std::sort<>");
        assert_eq!(template_name("Heap<int>::operator<<"), "Heap<>::operator<<");
        assert_eq!(template_name("call<F::operator>, int>::go"), "call<>::go");
        assert_eq!(template_name("<Vec<u8> as Drop>::drop"), "<Vec<> as Drop>::drop");
        for name in ["Tree.<init>", "Tree::<clinit>", "solve.<locals>.<lambda>"] {
            assert_eq!(template_name(name), name);
        }
    }
}
