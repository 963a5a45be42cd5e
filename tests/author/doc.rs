use std::collections::HashMap;
use std::fs;

use crate::browser::Browser;
use crate::chromium;
use crate::project::{Project, repository};

const LAMPS: &str = r#"
@handle type u32 Id
/// A lamp. See `Id.dim` and [the maker](https://example.com/lamps).
///
/// <script>document.title = "ran"</script> ![x](https://example.com/x.png) [y](javascript:alert(1))
class Lamp {
  /// How bright, as <b>percent</b>.
  u32 level = 100
  string name = "</pre><img src=x>"
}
class lamp { u32 größe }
map!(Id, Lamp) Lamps
u32 Limit
sub u32 limit() { return Limit }
/// Lowers `Lamp.level`.
cmd void dim(this Id id) { Lamps[id].level = limit() }
"#;

fn documented() -> Project {
    let project = Project::new(&[("lamps.api", LAMPS)]);
    project.apic(&["doc", "lamps.api", "-o", "out"]).exits(0);
    project
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> impl Iterator<Item = &'a str> {
    text.split(start).skip(1).map(move |rest| rest.split(end).next().unwrap())
}

#[test]
fn pages_say_what_each_command_reads_and_writes() {
    let project = documented();
    let links = |page: &str, start, end| {
        let page = project.read(page);
        between(between(&page, start, end).next().unwrap(), "href=\"", "\"")
            .collect::<Vec<_>>()
            .join(" ")
    };
    let dim = "out/command.Id.dim.html";
    assert_eq!(links(dim, "id=\"reads\"", "</section>"), "global.Limit.html");
    assert_eq!(
        links(dim, "id=\"writes\"", "</section>"),
        "global.Lamps.html class.Lamp.html#member.level"
    );
    assert_eq!(links(dim, "class=\"docs\"", "</div>"), "class.Lamp.html#member.level");
    assert_eq!(links("out/global.Lamps.html", "Written by", "</ul>"), "command.Id.dim.html");
    assert_eq!(
        links("out/type.Id.html", "Methods", "</dl>"),
        "command.Id.dim.html class.Lamp.html#member.level"
    );
    assert!(project.read("out/class.lamp-2.html").contains("größe"));
}

#[test]
fn every_link_in_the_reference_of_wgpu_leads_somewhere() {
    let project = Project::new(&[]);
    project.apic(&["doc", repository("apis/wgpu/wgpu.api").to_str().unwrap(), "-o", "."]).exits(0);
    let names = fs::read_dir(project.path(""))
        .unwrap()
        .map(|it| it.unwrap().file_name().into_string().unwrap());
    let files: HashMap<_, _> = names.map(|name| (name.clone(), project.read(&name))).collect();
    assert!(files.len() > 300);
    for (name, text) in &files {
        assert!(!text.contains(env!("CARGO_MANIFEST_DIR")), "{name} names the checkout");
        for link in between(text, "href=\"", "\"").filter(|link| !link.starts_with("https://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, "content"));
            let is_there = files.get(file).is_some_and(|page| {
                file == "style.css" || page.contains(&format!("id=\"{anchor}\""))
            });
            assert!(is_there, "{name} links to {link}");
        }
    }
}

#[test]
fn chromium_searches_and_shows_an_authors_text_as_text() {
    let dom = chromium::dom(&documented().path("out/class.Lamp.html"), "?q=LEVEL");
    let results = between(&dom, "<section id=\"results\">", "</section>").next().unwrap();
    let found: Vec<_> = between(results, "href=\"", "\"").collect();
    assert_eq!(found, ["class.Lamp.html#member.level", "command.Id.dim.html"]);
    assert!(results.contains("&lt;b&gt;percent"));
    assert!(
        dom.contains("<title>Lamp · lamps reference</title>")
            && dom.contains("&lt;script&gt;document.title")
    );
    assert!(dom.contains("href=\"https://example.com/lamps\""));
    assert!(!dom.contains("<img") && !dom.contains("href=\"javascript"));
}

#[test]
fn search_takes_a_rust_path_and_starts_at_the_top() {
    let project = documented();
    let browser = Browser::at(&chromium::url(&project.path("out/index.html")));
    browser.shows("#content", "Commands");
    browser.run("document.body.style.height = '9000px'; scrollTo(0, 5000)");
    browser.press("/").write("Id::dim").shows("#results dt", "Id.dim");
    assert_eq!(browser.run("scrollY"), 0);
}
