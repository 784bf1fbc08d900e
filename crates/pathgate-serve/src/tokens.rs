//! The two tokens, and the extractors that demand them.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use pathgate_store::Location;
use ring::{digest, hmac};
use tokio::sync::SemaphorePermit;

use crate::Error;
use crate::failure::Failure;
use crate::service::Shared;

pub const HOST_VARIABLE: &str = "PATHGATE_TOKEN";
pub const APPROVER_VARIABLE: &str = "PATHGATE_APPROVER_TOKEN";

/// Only digests are kept, and comparing those takes a time that says nothing of the token.
pub struct Token {
    digest: digest::Digest,
    key: hmac::Key,
    /// Where it is, unless its variable gave it.
    pub file: Option<PathBuf>,
}

impl Token {
    /// The variable's value. Without one, that of a file beside the event log, which is made on first use.
    pub(crate) fn find(variable: &str, store: &Location, suffix: &str) -> Result<Self, Error> {
        let (secret, file) = match std::env::var_os(variable).filter(|secret| !secret.is_empty()) {
            Some(secret) => (secret.to_string_lossy().into_owned(), None),
            None => {
                let file = match store {
                    Location::File(log) => log.with_added_extension(suffix),
                    Location::Postgres(_) => {
                        pathgate_store::state_folder()?.join("postgres").with_extension(suffix)
                    }
                };
                let failed = |error| Error::System(format!("keep a token in `{}`", file.display()), error);
                (read_or_make(&file).map_err(failed)?, Some(file))
            }
        };
        let secret = secret.trim().as_bytes();
        if secret.is_empty() || !secret.iter().all(u8::is_ascii_graphic) {
            let place = file.map_or(variable.into(), |file| file.display().to_string());
            return Err(Error::Token(format!("the token in `{place}` must be ASCII text without spaces")));
        }
        Ok(Self { digest: sha256(secret), key: hmac::Key::new(hmac::HMAC_SHA256, secret), file })
    }

    pub(crate) fn is(&self, offered: &[u8]) -> bool {
        self.digest.as_ref() == sha256(offered).as_ref()
    }

    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self.digest.as_ref() == other.digest.as_ref()
    }

    pub(crate) fn sign(&self, text: &str) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(hmac::sign(&self.key, text.as_bytes()))
    }

    pub(crate) fn has_signed(&self, text: &str, signature: &str) -> bool {
        let signature = BASE64_URL_SAFE_NO_PAD.decode(signature).unwrap_or_default();
        hmac::verify(&self.key, text.as_bytes(), &signature).is_ok()
    }
}

/// A request with an accepted token. It counts among the requests under way until this is dropped.
pub struct Admitted<const HOST: bool, const APPROVER: bool> {
    _place: SemaphorePermit<'static>,
}

pub type Host = Admitted<true, false>;
pub type Approver = Admitted<false, true>;
pub type Either = Admitted<true, true>;

impl<const HOST: bool, const APPROVER: bool> FromRequestParts<Shared> for Admitted<HOST, APPROVER> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, &service: &Shared) -> Result<Self, Failure> {
        let offered = credentials(&parts.headers, "Bearer").unwrap_or_default().as_bytes();
        let (accepted, refusal) = if service.host_token.is(offered) {
            (HOST, "this needs the approver's token, and that is the host's")
        } else if service.approver_token.is(offered) {
            (APPROVER, "this needs the host's token, and that is the approver's")
        } else {
            return Err(Failure::new(
                StatusCode::UNAUTHORIZED,
                "send a valid token as `Authorization: Bearer TOKEN`",
            ));
        };
        if !accepted {
            return Err(Failure::new(StatusCode::FORBIDDEN, refusal));
        }
        Ok(Self { _place: service.requests.try_acquire().map_err(|_| Failure::overloaded())? })
    }
}

pub fn credentials<'a>(headers: &'a HeaderMap, scheme: &str) -> Option<&'a str> {
    let (given, credentials) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    given.eq_ignore_ascii_case(scheme).then(|| credentials.trim())
}

pub fn random_text<const BYTES: usize>() -> std::io::Result<String> {
    let mut random = [0; BYTES];
    getrandom::fill(&mut random).map_err(std::io::Error::other)?;
    Ok(BASE64_URL_SAFE_NO_PAD.encode(random))
}

/// The file appears whole and private, and of replicas that start together only one makes it.
fn read_or_make(file: &Path) -> std::io::Result<String> {
    if !file.exists() {
        let folder = file.parent().unwrap_or(file);
        std::fs::create_dir_all(folder)?;
        let mut new = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(new, "pathgate_{}", random_text::<32>()?)?;
        new.as_file().sync_all()?;
        match new.persist_noclobber(file) {
            Err(failed) if failed.error.kind() != ErrorKind::AlreadyExists => return Err(failed.error),
            _ => {}
        }
    }
    std::fs::read_to_string(file)
}

fn sha256(bytes: &[u8]) -> digest::Digest {
    digest::digest(&digest::SHA256, bytes)
}
