//! The rules files in `tests/cases` carry their own tests.

use std::fs;

use crate::support::rules;

#[test]
fn every_case_holds() {
    let mut failures = Vec::new();
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap() {
        let path = file.unwrap().path();
        let results = rules(&fs::read_to_string(&path).unwrap()).run_tests();
        assert!(!results.is_empty(), "{path:?} has no tests");
        for result in results {
            let name = path.file_name().unwrap().display();
            failures
                .extend(result.failures.iter().map(|failure| format!("{name}: {}: {failure}", result.name)));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
