//! Runs every file under `tests/files`. A file has run lines, an input, a line `---` and the expected output:
//!
//! ```text
//! ; Any comment.
//! ; run: unroll --disable hoist
//! %x = local_id.x
//! ---
//! ; run: unroll --disable hoist
//! kernel "main" wave 32 workgroup 64 1 1
//! ```
//!
//! A `.ir` file holds a kernel. It goes through the optimiser, or for a pass of the back end, straight to selection. A
//! `.mach` file holds machine code, which goes through the passes that its form has yet to meet.
//!
//! `WAVELANE_BLESS=1` rewrites what follows the dashes. `WAVELANE_ONLY=TEXT` picks the files whose paths hold the text.

mod run;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs, panic};

use run::Run;
use similar::TextDiff;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const RUN: &str = "; run:";
const SEPARATOR: &str = "\n---\n";

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.into_iter().flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

/// Each run line of the input, followed by what it prints. `kind` is the file's extension.
fn output_of(kind: &str, input: &str) -> Result<String> {
    let mut output = String::new();
    for (line, arguments) in input.lines().filter_map(|line| Some((line, line.strip_prefix(RUN)?))) {
        output += &format!("{line}\n{}", Run::parse(arguments)?.output(kind, input)?);
    }
    if output.is_empty() { Err(format!("no line starts with `{RUN}`").into()) } else { Ok(output) }
}

/// The text that the file should have.
fn refreshed(kind: &str, text: &str) -> Result<String> {
    let input = text.split_once(SEPARATOR).map_or(text.trim_end(), |(input, _)| input);
    Ok([input, &output_of(kind, input)?].join(SEPARATOR))
}

fn check(path: &Path, blesses: bool) -> Result {
    let text = fs::read_to_string(path)?.replace("\r\n", "\n");
    let kind = path.extension().unwrap_or_default().to_string_lossy();
    match panic::catch_unwind(|| refreshed(&kind, &text)).map_err(|_| "the compiler panicked")?? {
        actual if actual == text => Ok(()),
        actual if blesses => Ok(fs::write(path, actual)?),
        actual => Err(TextDiff::from_lines(&text, &actual).unified_diff().header("expected", "actual").to_string())?,
    }
}

#[test]
fn each_file_gives_its_expected_output() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files");
    let blesses = env::var("WAVELANE_BLESS").is_ok_and(|value| value == "1");
    let only = env::var("WAVELANE_ONLY").unwrap_or_default();
    let name = |path: &Path| path.strip_prefix(&root).unwrap().display().to_string();
    let is_picked = |path: &PathBuf| only.split(',').any(|part| name(path).contains(part));
    let paths: Vec<_> = files_under(&root).into_iter().filter(is_picked).collect();
    assert!(!paths.is_empty() || !only.is_empty(), "there are no files to test");
    let failure = |path: &PathBuf| check(path, blesses).err().map(|error| format!("FAILED {}\n{error}\n", name(path)));
    let failures: Vec<_> = paths.iter().filter_map(failure).collect();
    let (report, failed, all) = (failures.concat(), failures.len(), paths.len());
    assert!(failed == 0, "{report}{failed} of {all} files fail. If the new output is right, set WAVELANE_BLESS=1.");
}

#[test]
fn a_faulty_file_is_refused() {
    let cases = [
        ("barrier", "no line starts with"),
        ("; run: nothing", "`nothing` is not a pass"),
        ("; run: unroll --disable import", "`import` is not an optional pass"),
        ("; run: unroll --disable", "needs a value"),
        ("; run: unroll --fast 1", "`--fast` is not an option"),
        ("; run: unroll --wave 64\nbarrier\nnonsense", "line 3"),
    ];
    for (text, expected) in cases {
        let message = refreshed("ir", text).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn the_manual_quotes_the_back_end_rightly() {
    let read =
        |path| fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap().replace("\r\n", "\n");
    let (page, walkthrough) = (read("../../docs/backend.md"), read("tests/files/walkthrough.ir"));
    let listings: Vec<_> = page.split("```").filter_map(|part| part.strip_prefix("text\n")).collect();
    assert!(listings.len() > 5);
    for listing in listings {
        assert!(walkthrough.contains(listing), "docs/backend.md has a listing that walkthrough.ir lacks:\n{listing}");
    }
}
