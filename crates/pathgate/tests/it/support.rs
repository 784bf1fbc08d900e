use pathgate::{LoadError, Rules, Source};

pub fn compile(text: &str) -> Result<Rules, LoadError> {
    Rules::compile(vec![Source { path: "rules.yaml".into(), folder: String::new(), text: text.into() }])
}

pub fn rules(text: &str) -> Rules {
    compile(text).unwrap_or_else(|error| panic!("{error}"))
}
