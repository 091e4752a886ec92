//! Output for terminals.

use std::io::{self, Write};

use serde::Serialize;

/// Events are written by strangers, and a terminal would obey their control characters.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

pub fn print<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> io::Result<()> {
    let rows: Vec<_> =
        [header.map(String::from)].into_iter().chain(rows.map(|row| row.map(|cell| printable(&cell)))).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    for row in rows {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}"));
        writeln!(io::stdout(), "{}", cells.collect::<Vec<_>>().join("   ").trim_end())?;
    }
    Ok(())
}

pub fn print_json(value: &impl Serialize) -> io::Result<()> {
    writeln!(io::stdout(), "{}", serde_json::to_string_pretty(value)?)
}
