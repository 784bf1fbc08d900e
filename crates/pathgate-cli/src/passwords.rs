//! Keeps a database's password off the screen when its address is given in the wrong place.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::bail;
use clap::ArgMatches;
use pathgate::printable;
use pathgate_trace::without_password;

use crate::Result;

/// Fails if an address with a password stands where it would be printed, or made into a file's name.
pub fn refuse_misplaced(matches: &ArgMatches) -> Result<()> {
    for id in matches.ids().map(clap::Id::as_str) {
        let is_path = matches.try_get_many::<PathBuf>(id).is_ok();
        // A subcommand's global argument is listed here too, but can be read only there.
        let Ok(Some(values)) = matches.try_get_raw(id) else { continue };
        let values = values.map(|value| value.to_string_lossy());
        let mut suspects = values.enumerate().filter(|(position, value)| match id {
            // These take an address or free text, and their errors do not repeat it.
            "store" | "traces" | "params" | "request" => false,
            // A server may be a URL, and its own arguments may be anything.
            "server" if *position > 0 || value.starts_with("http") => false,
            "run" if value.starts_with("http") => false,
            // A run may well be named `user:ann@shop.example`.
            _ => is_path || value.contains("://"),
        });
        if let Some(shown) = suspects.find_map(|(_, value)| without_password(&value)) {
            let wanted = if is_path { "a path" } else { "a name" };
            let shown = printable(&shown);
            bail!("`{shown}` is an address, where {wanted} is wanted; an event log goes after `--store`");
        }
    }
    matches.subcommand().map_or(Ok(()), |(_, inner)| refuse_misplaced(inner))
}

/// The command line with no password in it, for an error that quotes it.
pub fn hidden(args: Vec<OsString>) -> impl Iterator<Item = OsString> {
    args.into_iter().map(|arg| without_password(&arg.to_string_lossy()).map_or(arg, OsString::from))
}
