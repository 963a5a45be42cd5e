use crate::project::Project;

#[test]
fn every_command_has_an_example_a_version_and_completions() {
    let project = Project::new(&[]);
    let help = project.apic(&["--help"]).exits(0).stdout;
    let listed =
        help.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    let commands: Vec<_> = listed
        .filter_map(|line| line.split_whitespace().next())
        .filter(|&it| it != "help")
        .collect();
    assert!(help.contains("Example") && commands.len() >= 12, "{help}");
    let scripts =
        ["bash", "zsh", "fish"].map(|shell| project.apic(&["completions", shell]).exits(0).stdout);
    for command in commands {
        let help = project.apic(&[command, "--help"]).exits(0).stdout;
        assert!(
            help.split_once("Example").is_some_and(|(_, example)| example.contains(command)),
            "{help}"
        );
        assert!(
            project
                .apic(&[command, "--version"])
                .exits(0)
                .stdout
                .contains(env!("CARGO_PKG_VERSION"))
        );
        assert!(scripts.iter().all(|script| script.contains(command)));
    }
}
