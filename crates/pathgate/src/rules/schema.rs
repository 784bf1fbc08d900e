//! The JSON Schema of a rules file, for editors.

use serde_json::{Map, Value, json};

use super::{
    keys::{self, Shape},
    load::FORMAT_VERSION,
};

pub fn json_schema() -> String {
    let matcher = json!({"anyOf": [{"not": {"type": "object"}}, of(&Shape::Mapping(keys::MATCHER))]});
    let mut schema = of(&Shape::Mapping(keys::FILE));
    schema["$schema"] = json!("http://json-schema.org/draft-07/schema#");
    schema["title"] = json!("pathgate rules");
    schema["definitions"] = json!({"matcher": matcher});
    format!("{schema:#}")
}

/// The loader takes a key with nothing after it for an empty collection, so those shapes allow null.
fn of(shape: &Shape) -> Value {
    match shape {
        Shape::Anything => json!({}),
        Shape::Null => json!({"type": "null"}),
        Shape::Version => json!({"const": FORMAT_VERSION}),
        Shape::Flag => json!({"type": "boolean"}),
        Shape::Count => json!({"type": "integer", "minimum": 0}),
        Shape::Text => json!({"type": "string"}),
        Shape::Word(words) => json!({"enum": words}),
        Shape::Matcher => json!({"allOf": [{"$ref": "#/definitions/matcher"}]}),
        Shape::List(item) => json!({"type": ["array", "null"], "items": of(item)}),
        Shape::Named(value) => json!({"type": ["object", "null"], "additionalProperties": of(value)}),
        Shape::Either(shapes) => json!({"anyOf": shapes.iter().map(of).collect::<Vec<_>>()}),
        Shape::Mapping(keys) => {
            let property = |(name, shape, description): &(&str, Shape, &str)| {
                let mut property = of(shape);
                property["description"] = json!(description);
                ((*name).to_owned(), property)
            };
            let properties: Map<_, _> = keys.iter().map(property).collect();
            json!({"type": ["object", "null"], "properties": properties, "additionalProperties": false})
        }
    }
}
