//! Who may use the proxy over HTTP. A web page must not, even one whose name resolves to this machine.

use std::net::{IpAddr, SocketAddr};

use hyper::header::{AUTHORIZATION, HOST, HeaderValue, ORIGIN};
use hyper::{HeaderMap, Uri};
use sha2::{Digest, Sha256};

use super::refusal;
use crate::Error;
use crate::protocol::Fault;

pub struct Access {
    /// Digests are compared, so that the time taken says nothing of the token.
    token: Option<[u8; 32]>,
}

impl Access {
    /// Beyond loopback, clients must present a bearer token.
    pub fn new(address: SocketAddr, token: Option<&str>) -> Result<Self, Error> {
        let token = token.filter(|token| !token.is_empty());
        if token.is_none() && !address.ip().is_loopback() {
            return Err(Error::Config(format!(
                "to listen on {address}, which is not loopback, set PATHGATE_TOKEN"
            )));
        }
        Ok(Self { token: token.map(|token| Sha256::digest(token).into()) })
    }

    pub(super) fn check(&self, given: &HeaderMap) -> Result<(), Fault> {
        if !given.get_all(ORIGIN).iter().all(is_loopback) {
            return Err(refusal(403, "requests from this origin are not accepted"));
        }
        let presented = given.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let presented = presented.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        match self.token {
            None if given.get(HOST).is_some_and(is_loopback) => Ok(()),
            None => Err(refusal(403, "the `Host` must be localhost")),
            Some(token) if presented.is_some_and(|(_, it)| Sha256::digest(it)[..] == token) => Ok(()),
            Some(_) => Err(refusal(401, "the bearer token is missing or wrong")),
        }
    }
}

fn is_loopback(place: &HeaderValue) -> bool {
    let uri = Uri::try_from(place.as_bytes()).unwrap_or_default();
    let host = uri.host().unwrap_or_default();
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
}
