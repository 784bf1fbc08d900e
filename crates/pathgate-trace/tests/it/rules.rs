use std::fs;

use pathgate_trace::load_rules;

use crate::common::assert_has;

const RULES: &str = "pathgate: 1\nreferences:\n  réf: {read_only: true}\n";

#[test]
fn a_tree_loads_however_its_files_were_saved() {
    let root = tempfile::tempdir().unwrap();
    let windows = format!("\u{feff}{}", RULES.trim_end().replace('\n', "\r\n"));
    let wide: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (name, bytes) in [
        ("top.yaml", RULES.as_bytes()),
        ("a b/c/marked.yml", windows.as_bytes()),
        ("wide/rules.YAML", &wide),
        (".github/workflow.yml", b"on: push"),
        ("README.md", b"words"),
    ] {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, bytes)).unwrap();
    }
    let ids =
        |path| load_rules(path).unwrap().references().map(|found| found.id().to_owned()).collect::<Vec<_>>();
    assert_eq!(ids(root.path()), ["réf", "a b/c/réf", "wide/réf"]);
    assert_eq!(ids(&root.path().join("wide/rules.YAML")), ["réf"]);
}

#[test]
fn rules_that_cannot_be_read_say_why() {
    let root = tempfile::tempdir().unwrap();
    let error = || load_rules(root.path()).err().unwrap().to_string();
    assert_has(&error(), "the folder has no .yaml or .yml file");
    fs::write(root.path().join("latin.yaml"), b"pathgate: 1\n# caf\xe9").unwrap();
    assert_has(&error(), "latin.yaml:2: the text is not UTF-8");
    fs::File::create(root.path().join("huge.yaml")).and_then(|file| file.set_len(1 << 30)).unwrap();
    assert_has(&error(), "larger than 64 MB");
}

#[test]
fn an_address_given_as_rules_is_named_without_its_password() {
    let error = |path: &str| load_rules(path.as_ref()).unwrap_err().to_string();
    assert!(error("postgres://ann:hunter2@db.example/log").starts_with("postgres://ann:…: "));
    assert!(error(r"C:\ann@shop\rules").starts_with(r"C:\ann@shop\rules: "));
}
