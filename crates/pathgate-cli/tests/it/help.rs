use crate::common::{assert_has, pathgate};

/// The names that a help text lists under `Commands:`.
fn commands(help: &str) -> Vec<&str> {
    let listed =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    listed.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help").collect()
}

#[test]
fn every_command_has_an_example_of_itself() {
    fn visit(path: &[&str]) -> usize {
        let help = pathgate(&[path, &["--help"]].concat());
        assert_eq!(help.status, 0);
        let (_, example) =
            help.out.split_once("\nExample").unwrap_or_else(|| panic!("{path:?} has no example"));
        assert_has(example, &format!("pathgate {}", path.join(" ")));
        1 + commands(&help.out).iter().map(|name| visit(&[path, &[name]].concat())).sum::<usize>()
    }
    assert!(visit(&[]) > 1);
}

#[test]
fn completions_name_every_command() {
    let help = pathgate(&["--help"]).out;
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = pathgate(&["completions", shell]);
        assert_eq!(script.status, 0);
        commands(&help).iter().for_each(|name| assert_has(&script.out, name));
    }
}

#[test]
fn bad_usage_exits_with_2() {
    for args in [&[][..], &["nonsense"], &["completions", "cmd"]] {
        let ran = pathgate(args);
        assert_eq!((ran.status, ran.out.as_str()), (2, ""));
        assert!(!ran.err.is_empty());
    }
}
