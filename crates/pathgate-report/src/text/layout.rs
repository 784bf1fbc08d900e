//! Columns and wrapped lines.

use std::fmt;

use anstream::adapter::strip_str;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{DIM, paint};

/// Rows under a header. The first column is set left, and the others right.
pub struct Table {
    rows: Vec<Vec<String>>,
}

impl Table {
    /// A header may take two lines, parted by `\n`.
    pub fn new(headers: &[&str]) -> Self {
        let halves = || headers.iter().map(|header| header.split_once('\n').unwrap_or(("", header)));
        let mut rows = vec![halves().map(|(_, lower)| paint(DIM, lower)).collect()];
        if halves().any(|(upper, _)| !upper.is_empty()) {
            rows.insert(0, halves().map(|(upper, _)| paint(DIM, upper)).collect());
        }
        Self { rows }
    }

    pub fn push(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().collect());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widest = |column| {
            self.rows.iter().filter_map(|row| row.get(column)).map(|cell: &String| width(cell)).max()
        };
        let widths: Vec<_> = (0..).map_while(widest).collect();
        for row in &self.rows {
            let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, room))| {
                let gap = " ".repeat(room - width(cell));
                if column == 0 { format!("  {cell}{gap}") } else { format!("  {gap}{cell}") }
            });
            writeln!(out, "{}", cells.collect::<String>().trim_end())?;
        }
        Ok(())
    }
}

/// Text without colours, wrapped and indented, each line ended.
pub fn paragraph(text: &str, indent: usize, width: usize) -> String {
    let lines = wrap(text, width.saturating_sub(indent));
    lines.iter().map(|line| format!("{:indent$}{line}\n", "")).collect()
}

/// Columns taken on a terminal.
pub(super) fn width(text: &str) -> usize {
    strip_str(text).map(UnicodeWidthStr::width).sum()
}

/// Breaks text without colours at spaces, and inside a word only if it is longer than a line.
pub(super) fn wrap(text: &str, room: usize) -> Vec<&str> {
    let (room, mut rest, mut lines) = (room.max(10), text, Vec::new());
    loop {
        let mut used = 0;
        let overflow = rest.char_indices().find(|(_, c)| {
            used += c.width().unwrap_or(0);
            used > room
        });
        let Some((end, c)) = overflow else {
            lines.push(rest);
            return lines;
        };
        let cut = if c == ' ' { end } else { rest[..end].rfind(' ').filter(|at| *at > 0).unwrap_or(end) };
        lines.push(&rest[..cut]);
        rest = rest[cut..].trim_start_matches(' ');
        if rest.is_empty() {
            return lines;
        }
    }
}
