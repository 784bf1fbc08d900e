//! Where an event log is: a file or a PostgreSQL URL.

use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use tokio_postgres::config::{Config, Host, SslMode};

use crate::Error;
use crate::database::Verify;

#[derive(Clone, Debug)]
pub enum Location {
    File(PathBuf),
    Postgres(Box<PostgresUrl>),
}

/// Shown without its password.
#[derive(Clone, Debug)]
pub struct PostgresUrl {
    pub(crate) config: Config,
    pub(crate) verify: Verify,
    pub(crate) root_certificates: Option<PathBuf>,
}

/// `$XDG_STATE_HOME/pathgate`, or `~/.local/state/pathgate`: out of reach of tools that work in the current folder.
pub fn state_folder() -> Result<PathBuf, Error> {
    let configured = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let state = configured.or_else(|| Some(std::env::home_dir()?.join(".local/state")));
    let no_home = || Error::Unusable("there is no home folder: set `XDG_STATE_HOME`".into());
    Ok(state.ok_or_else(no_home)?.join("pathgate"))
}

impl Location {
    pub fn default_file() -> Result<Self, Error> {
        Ok(Self::File(state_folder()?.join("log.db")))
    }

    /// For commands that take traces and logs alike: is this a SQLite file, or meant as a database's address?
    pub fn names_a_log(path: &Path) -> bool {
        const MAGIC: &[u8; 16] = b"SQLite format 3\0";
        let mut start = [0; MAGIC.len()];
        path.to_str().is_some_and(is_address)
            || path.is_file()
                && std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
                && start == *MAGIC
    }
}

impl FromStr for Location {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if is_postgres_url(text) {
            Ok(Self::Postgres(Box::new(PostgresUrl::parse(text)?)))
        } else if text.is_empty() || is_address(text) {
            Err(Error::Unusable("an event log is a file or a `postgres://` URL".into()))
        } else {
            Ok(Self::File(text.into()))
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let config = match self {
            Self::File(path) => return path.display().fmt(out),
            Self::Postgres(url) => &url.config,
        };
        out.write_str("postgres://")?;
        if let Some(Host::Tcp(host)) = config.get_hosts().first() {
            write!(out, "{host}:{}", config.get_ports().first().unwrap_or(&5432))?;
        }
        write!(out, "/{}", config.get_dbname().unwrap_or_default())
    }
}

impl PostgresUrl {
    /// The client library knows neither `sslrootcert` nor the verifying modes, so those are read here.
    fn parse(url: &str) -> Result<Self, Error> {
        let unusable = |cause: &dyn fmt::Display| Error::Unusable(format!("bad PostgreSQL URL: {cause}"));
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let (mut mode, mut roots, mut others) = (None, None, Vec::new());
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=') {
                Some(("sslmode", value)) => mode = Some(value),
                Some(("sslrootcert", value)) => {
                    roots = Some(percent_encoding::percent_decode_str(value).decode_utf8_lossy());
                }
                _ => others.push(pair),
            }
        }
        let mut config = Config::from_str(&format!("{base}?{}", others.join("&")))
            .map_err(|error| unusable(&std::error::Error::source(&error).unwrap_or(&error)))?;
        if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
            config.password(password);
        }
        if config.get_application_name().is_none() {
            config.application_name("pathgate");
        }
        let default_mode = if is_local(&config) && roots.is_none() { "prefer" } else { "verify-full" };
        let (ssl_mode, verify) = match mode.unwrap_or(default_mode) {
            "disable" => (SslMode::Disable, Verify::Nothing),
            "prefer" => (SslMode::Prefer, Verify::Nothing),
            "require" if roots.is_none() => (SslMode::Require, Verify::Nothing),
            "require" | "verify-ca" => (SslMode::Require, Verify::Issuer),
            "verify-full" => (SslMode::Require, Verify::IssuerAndName),
            _ => {
                return Err(unusable(
                    &"`sslmode` is one of disable, prefer, require, verify-ca, verify-full",
                ));
            }
        };
        let root_certificates = roots.filter(|roots| roots != "system").map(|roots| PathBuf::from(&*roots));
        if verify == Verify::Issuer && root_certificates.is_none() {
            return Err(unusable(&"anyone can get a certificate from a public authority: use `verify-full`"));
        }
        config.ssl_mode(ssl_mode);
        Ok(Self { config, verify, root_certificates })
    }
}

fn is_postgres_url(text: &str) -> bool {
    text.starts_with("postgres://") || text.starts_with("postgresql://")
}

/// A mistyped address must not pass for a file, since a file's name is printed and an address may hold a password.
fn is_address(text: &str) -> bool {
    text.contains("://") || pathgate::without_password(text).is_some() && !Path::new(text).exists()
}

fn is_local(config: &Config) -> bool {
    let is_remote_name =
        |name: &str| name != "localhost" && !name.parse().is_ok_and(|ip: std::net::IpAddr| ip.is_loopback());
    config.get_hostaddrs().iter().all(|address| address.is_loopback())
        && !config.get_hosts().iter().any(|host| matches!(host, Host::Tcp(name) if is_remote_name(name)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_database_on_another_machine_must_prove_its_name_by_default() {
        let tls = |url| PostgresUrl::parse(url).map(|url| (url.config.get_ssl_mode(), url.verify)).unwrap();
        assert_eq!(tls("postgres://db.example/log"), (SslMode::Require, Verify::IssuerAndName));
        assert_eq!(tls("postgres://localhost,db.example/log"), (SslMode::Require, Verify::IssuerAndName));
        assert_eq!(tls("postgres://127.0.0.1/log"), (SslMode::Prefer, Verify::Nothing));
        assert_eq!(tls("postgres://db.example/log?sslmode=require"), (SslMode::Require, Verify::Nothing));
    }

    #[test]
    fn the_password_is_never_shown() {
        let location: Location = "postgres://ann:hunter2@db.example/log".parse().unwrap();
        assert_eq!(location.to_string(), "postgres://db.example:5432/log");
        assert!(!format!("{location:?}").contains("hunter2"));
    }
}
