//! Splits level files and text art into an optional TOML header and a character grid.

/// The sections of a file before and after its `---` separator line.
pub(super) struct TextSections<'a> {
    pub header: &'a str,
    pub body: &'a str,
    /// The 1-based line number at which `body` starts.
    pub body_first_line: usize,
}

/// Splits `text` at its first `---` line. If there is no such line, the header is empty.
pub(super) fn split_sections(text: &str) -> TextSections<'_> {
    let mut offset = 0;
    for (index, line) in text.split_inclusive('\n').enumerate() {
        if line.trim() == "---" {
            return TextSections {
                header: &text[..offset],
                body: &text[offset + line.len()..],
                body_first_line: index + 2,
            };
        }
        offset += line.len();
    }
    TextSections { header: "", body: text, body_first_line: 1 }
}
