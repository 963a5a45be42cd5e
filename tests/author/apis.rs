use crate::project::{Project, repository};

#[test]
fn our_descriptions_are_formatted_and_free_of_lints() {
    let (project, folders) = (Project::new(&[]), ["apis", "examples"].map(repository));
    let [apis, examples] = [0, 1].map(|at| folders[at].to_str().unwrap());
    project.apic(&["fmt", "--check", apis, examples]).exits(0);
    project.apic(&["lint", "--deny", "all", apis, examples]).exits(0);
}

#[test]
fn the_commands_in_the_manual_succeed() {
    let project = Project::new(&[]);
    for folder in ["apis", "examples/c-header"] {
        for file in walkdir::WalkDir::new(repository(folder)).into_iter().map(Result::unwrap) {
            let name = file.path().strip_prefix(repository("")).unwrap().to_str().unwrap();
            std::fs::read(file.path()).into_iter().for_each(|bytes| project.write(name, bytes));
        }
    }
    for page in ["authoring", "describing-wgpu", "templates"] {
        let page = std::fs::read_to_string(repository(&format!("docs/{page}.md"))).unwrap();
        let lines: Vec<_> = crate::manual::blocks(&page, "sh").flat_map(str::lines).collect();
        assert!(!lines.is_empty());
        for line in lines {
            let arguments: Vec<_> = line.strip_prefix("apic ").unwrap().split(' ').collect();
            project.apic(&arguments).exits(0);
        }
    }
}
