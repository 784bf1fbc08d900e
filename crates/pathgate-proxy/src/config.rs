//! Which servers to stand in front of: a command, a URL, or the usual `mcpServers` file.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use hyper::header::{HeaderName, HeaderValue};
use hyper::{HeaderMap, Uri};
use pathgate_store::Location;
use serde::Deserialize;

use crate::Error;
use crate::json::Object;

/// One server, and how to reach it.
#[derive(Clone)]
pub struct ServerSpec {
    pub(crate) name: String,
    pub(crate) place: Place,
}

#[derive(Clone)]
pub(crate) enum Place {
    Program(Program),
    Url(Uri, HeaderMap),
}

#[derive(Clone, Default)]
pub(crate) struct Program {
    pub command: OsString,
    pub args: Vec<OsString>,
    pub env: Vec<(String, String)>,
    pub folder: Option<PathBuf>,
    /// Variables of the proxy's own that the program does not inherit.
    pub withheld: Vec<&'static str>,
}

/// Clients add keys of their own to this format, so unknown ones are ignored.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    #[serde(rename = "type")]
    transport: Option<String>,
    command: Option<String>,
    args: Vec<String>,
    env: BTreeMap<String, String>,
    cwd: Option<String>,
    url: Option<String>,
    headers: BTreeMap<String, String>,
    disabled: bool,
}

impl ServerSpec {
    /// Keeps the password of this event log from the server. Its own `env` can still give it one.
    pub fn withhold_password_of(&mut self, log: &Location) {
        if let (Place::Program(program), Location::Postgres(_)) = (&mut self.place, log) {
            program.withheld.push("PGPASSWORD");
        }
    }

    /// A command with its arguments, or a lone `http` or `https` URL.
    pub fn from_words(words: &[OsString]) -> Result<Self, Error> {
        let (command, args) =
            words.split_first().ok_or_else(|| Error::Config("no server is named".into()))?;
        let first = command.to_string_lossy();
        if args.is_empty() && is_url(&first) {
            let url = parse_url(&first).map_err(Error::Config)?;
            let name = url.host().unwrap_or_default().into();
            return Ok(Self { name, place: Place::Url(url, HeaderMap::new()) });
        }
        let program = Program { command: command.clone(), args: args.into(), ..Program::default() };
        Ok(Self {
            name: first.rsplit(['/', '\\']).next().unwrap_or_default().into(),
            place: Place::Program(program),
        })
    }

    /// The servers of an `mcpServers` file. `variable` gives the value of a `${NAME}`.
    pub fn from_file(text: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Vec<Self>, Error> {
        let file =
            Object::parse(&text.to_owned().into()).map_err(|error| Error::Config(error.to_string()))?;
        let listed = file.object(if file.has("mcpServers") { "mcpServers" } else { "servers" });
        let mut servers: Vec<Self> = Vec::new();
        for (name, entry) in listed.members() {
            let wrong = |cause| Error::Config(format!("server `{}`: {cause}", pathgate::printable(name)));
            let entry: Entry =
                serde_json::from_slice(entry.bytes()).map_err(|error| wrong(error.to_string()))?;
            if servers.iter().any(|server| server.name == *name) {
                return Err(wrong("the name is used twice".into()));
            }
            if !entry.disabled {
                servers.push(Self { name: name.to_string(), place: entry.place(&variable).map_err(wrong)? });
            }
        }
        if servers.is_empty() {
            return Err(Error::Config("no server stands under `mcpServers`".into()));
        }
        Ok(servers)
    }
}

impl Entry {
    fn place(&self, variable: &impl Fn(&str) -> Option<String>) -> Result<Place, String> {
        let expand = |text: &String| expand(text, variable);
        let expand_all = |pairs: &BTreeMap<String, String>| -> Result<Vec<_>, String> {
            pairs.iter().map(|(key, value)| Ok((key.clone(), expand(value)?))).collect()
        };
        match (&self.command, &self.url) {
            _ if self.transport.as_deref() == Some("sse") => {
                Err("the `sse` transport is not supported: give the server's streamable HTTP URL".into())
            }
            (Some(command), None) => Ok(Place::Program(Program {
                command: expand(command)?.into(),
                args: self.args.iter().map(|arg| expand(arg).map(Into::into)).collect::<Result<_, _>>()?,
                env: expand_all(&self.env)?,
                folder: self.cwd.as_ref().map(expand).transpose()?.map(Into::into),
                withheld: Vec::new(),
            })),
            (None, Some(url)) => {
                let mut headers = HeaderMap::new();
                for (name, value) in expand_all(&self.headers)? {
                    // The value may be a secret, so the error leaves it out.
                    let header = name.parse::<HeaderName>().ok().zip(HeaderValue::try_from(value).ok());
                    headers.extend([header.ok_or_else(|| format!("the header {name:?} is not valid"))?]);
                }
                Ok(Place::Url(parse_url(&expand(url)?)?, headers))
            }
            _ => Err("give either `command` or `url`".into()),
        }
    }
}

fn is_url(text: &str) -> bool {
    text.starts_with("http://") || text.starts_with("https://")
}

fn parse_url(text: &str) -> Result<Uri, String> {
    // A port that is out of range would be taken for none.
    let has_sound_port = |url: &Uri| {
        url.port().is_some()
            || url
                .authority()
                .zip(url.host())
                .is_some_and(|(all, host)| all.as_str().trim_end_matches(':').ends_with(host))
    };
    let url = text.parse().ok().filter(|url| is_url(text) && has_sound_port(url));
    url.ok_or_else(|| "the server's URL is no valid `http` or `https` URL".into())
}

/// Fills in `${NAME}` and `${NAME:-DEFAULT}`.
fn expand(mut text: &str, variable: impl Fn(&str) -> Option<String>) -> Result<String, String> {
    let mut expanded = String::new();
    while let Some((before, (inside, after))) =
        text.split_once("${").and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    {
        let (name, default) = inside.split_once(":-").map_or((inside, None), |(name, it)| (name, Some(it)));
        let value = variable(name).or_else(|| default.map(String::from));
        expanded += before;
        expanded += &value.ok_or_else(|| format!("the environment variable {name:?} is not set"))?;
        text = after;
    }
    Ok(expanded + text)
}

#[cfg(test)]
mod tests {
    use super::parse_url;

    #[test]
    fn a_port_must_be_in_range() {
        for place in ["mcp.example", "mcp.example:", "mcp.example:8443", "[::1]", "ann:x@[::1]:8443"] {
            assert!(parse_url(&format!("https://{place}/mcp")).is_ok(), "{place}");
        }
        for place in ["mcp.example:99999", "ann:x@mcp.example:80a", "[::1]:65536"] {
            assert!(parse_url(&format!("https://{place}/mcp")).is_err(), "{place}");
        }
    }
}
