use crate::project::{Project, Ran, repository};

const LAMPS: &str = "
class cell { u8 a }
/// <i>A lamp</i>
@since(2) class Cell { cell* small  Cell* large  map!(u32, cell[2]) pairs }
u32 Level
cmd void dimLamp(u64 by) { Level = 1 }
@synthetic cmd void tick() {}
";

fn lamps(files: &[(&str, &str)]) -> Project {
    let project = Project::new(files);
    project.write("lamps.api", LAMPS);
    project
}

fn render(project: &Project, template: &str) -> Ran {
    project.apic(&["template", "lamps.api", template, "-o", "out", "--set", "note=a=b"])
}

#[test]
fn a_template_sees_the_model_and_the_filters() {
    let template = "\u{feff}{{ api }} {{ parameters.note }}\r
{% for field in model.classes[1].fields %}{{ model.types[field.type].of }} {% endfor %}\r
{% for command in model.commands %}{% if not command | annotation(name='synthetic') -%}
{{ command.name | snake }} {{ model.uses[command.name].writes | join }}{% endif %}{% endfor %}
{% set since = model.classes[1] | annotation(name='since') %}{{ since.arguments[0].constant + 1 }} \
{{ model.types.cell.plain }} {{ model.types.Cell.plain }}
{% include 'parts/end.tera' %}";
    let project = lamps(&[
        ("own/list.txt.tera", template),
        ("own/parts/end.tera", "{# {% include 'absent' %} #}{{ model.classes[1].docs }}"),
        ("own/unrelated.tera", "{% broken"),
        ("own/page.html.tera", "{{ model.classes[1].docs }}"),
    ]);
    render(&project, "own/list.txt.tera").exits(0);
    // A second template leaves the first one's output alone.
    render(&project, "own/page.html.tera").exits(0);
    assert_eq!(
        project.read("out/list.txt"),
        "lamps a=b\ncell Cell cell[2] \ndim_lamp Level\n3 true false\n<i>A lamp</i>"
    );
    assert!(project.read("out/page.html").starts_with("&lt;i&gt;"));
}

#[test]
fn one_template_writes_many_files_and_removes_its_stale_ones() {
    let template = "{% for it in model.commands %}{% filter file(path='each/' ~ it.name) %}\
        {{ it.result }}{% endfilter %}\n{% endfor %}";
    let project = lamps(&[("many.tera", template)]);
    render(&project, "many.tera").exits(0);
    assert_eq!(project.read("out/each/tick"), "void");
    assert!(!project.path("out/many").exists());
    project.write("lamps.api", "cmd void dimLamp() {}");
    render(&project, "many.tera").exits(0);
    assert!(project.path("out/each/dimLamp").exists() && !project.path("out/each/tick").exists());
}

#[test]
fn nothing_is_written_outside_the_folder_or_over_a_users_file() {
    let project = lamps(&[("out/mine", "mine")]);
    let outside = project.path("escaped");
    for path in ["../escaped", outside.to_str().unwrap(), "mine"] {
        project
            .write("t.tera", format!("text{{% filter file(path={path:?}) %}}x{{% endfilter %}}"));
        render(&project, "t.tera").exits(1);
    }
    assert!(!outside.exists() && !project.path("out/t").exists());
    assert_eq!(project.read("out/mine"), "mine");
}

#[test]
fn errors_give_the_line_and_the_item() {
    let project = lamps(&[
        (
            "t.tera",
            "{% for c in model.commands %}{% endfor %}\n{%- for class in model.classes -%}\n{% \
             include 'fields.tera' %}{% endfor %}",
        ),
        (
            "fields.tera",
            "{% for field in class.fields %}\n{% if field.name == 'large' %}{{ field.typo }}{% \
             endif %}\n{% endfor %}",
        ),
        ("syntax.tera", "\n\n{{ 1 + }}"),
    ]);
    render(&project, "t.tera")
        .exits(1)
        .complains("fields.tera:2:")
        .complains("while rendering class `Cell`, field `large`\n");
    render(&project, "syntax.tera").exits(1).complains("syntax.tera:3:");
    render(&project, "absent.tera").exits(1).complains("absent.tera");
    assert!(!project.path("out").exists());
}

#[test]
fn a_bad_path_is_reported_with_its_line_and_item() {
    for (first, second, problem) in [
        ("a", "../a", "is not a plain relative path"),
        ("a", "a", "is generated twice"),
        ("a", "a/b", "both as a file and as a folder"),
        ("a/b", "a", "both as a file and as a folder"),
    ] {
        let template = format!(
            "{{% for command in model.commands %}}
{{% filter file(path={first:?} if loop.first else {second:?}) %}}x{{% endfilter %}}{{% endfor %}}"
        );
        let project = lamps(&[("t.tera", &template)]);
        let ran = render(&project, "t.tera").exits(1).complains(problem);
        ran.complains("t.tera:2:").complains("while rendering command `tick`");
        assert!(!project.path("out").exists());
    }
}

#[test]
fn compile_takes_overrides_by_name() {
    let project =
        lamps(&[("own/model/lib.rs.tera", "// {{ model.commands | length }} of {{ api }}\n")]);
    let compile = || project.apic(&["compile", "lamps.api", "-o", "out", "--templates", "own"]);
    compile().exits(0);
    assert_eq!(project.read("out/src/lib.rs"), "// 2 of lamps\n");
    assert!(project.read("out/src/model/commands.rs").contains("dim_lamp"));
    project.write("own/types.rs.tera", "");
    compile().exits(1).complains("did you mean \"model/types.rs.tera\"?");
}

#[test]
fn the_manuals_templates_render() {
    let manual = std::fs::read_to_string(repository("docs/templates.md")).unwrap();
    let examples = crate::manual::blocks(&manual, "jinja");
    let project = lamps(&[("commands.md.tera", &examples.collect::<String>())]);
    render(&project, "commands.md.tera").exits(0);
    assert!(
        project.read("out/commands.md").contains("- `dimLamp` returns `void` and writes: Level\n")
    );
    assert_eq!(
        project.read("out/classes/Cell.txt"),
        "cell* small\nCell* large\nmap!(u32, cell[2]) pairs\n"
    );
}
