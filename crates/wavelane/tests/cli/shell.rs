//! What every command owes to the shell round it.

use crate::common::Folder;

#[test]
fn every_help_has_an_example() {
    let folder = Folder::new();
    let help = folder.run(&["--help"]).output();
    let listed = help.split_once("Commands:\n").unwrap().1.lines().take_while(|line| !line.is_empty());
    let commands: Vec<_> =
        listed.filter_map(|line| line.split_whitespace().next()).filter(|&name| name != "help").collect();
    assert!(commands.contains(&"completions"));
    for command in commands {
        let help = folder.run(&[command, "--help"]).output();
        assert!(help.contains("Example") && help.contains(&format!("  wavelane {command} ")), "{help}");
    }
}

#[test]
fn completions_know_the_flags() {
    assert!(Folder::new().run(&["completions", "bash"]).output().contains("--color"));
}
