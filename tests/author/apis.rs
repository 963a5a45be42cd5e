use crate::project::{Project, repository};

#[test]
fn our_descriptions_are_formatted_and_free_of_lints() {
    let (project, folders) = (Project::new(&[]), ["apis", "examples"].map(repository));
    let [apis, examples] = [0, 1].map(|at| folders[at].to_str().unwrap());
    project.apic(&["fmt", "--check", apis, examples]).exits(0);
    project.apic(&["lint", "--deny", "all", apis, examples]).exits(0);
}
