//! Loads any text as rules. Those that load are audited, tested and executed.
#![no_main]

use pathgate::{Executor, Outcome, Rules, Source, Start, Value};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let source = Source { path: "rules.yaml".into(), folder: String::new(), text: text.into() };
    let rules = match Rules::compile(vec![source]) {
        Ok(rules) => rules,
        Err(error) => return assert!(!error.to_string().is_empty()),
    };
    rules.audit();
    rules.run_tests();
    for reference in rules.references().take(8) {
        let start = Start { reference: Some(reference.id().into()), ..Start::default() };
        let Ok(mut guard) = rules.start(start) else { continue };
        let mut executor = Executor::default();
        while let (Ok(Some((tool, args))), ..50) = (executor.next(&guard), guard.call_count()) {
            let decision = guard.check(&tool, args.clone(), None);
            assert!(!guard.explain(&decision).reason.is_empty());
            guard.record(decision.call, Outcome::Result(Value::list([args]))).expect("the call is new");
        }
    }
});
