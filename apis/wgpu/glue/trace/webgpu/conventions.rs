//! How `webgpu.h` spells names, text, missing values and extensions.

use apic_tools::data::{Data, Name};

/// `WGPUCullMode_Back` is `Back`, and `wgpuQueueSubmit` is `QueueSubmit`.
pub fn plain_name(name: &str) -> &str {
    let name = name.split_once('_').map_or(name, |(_, entry)| entry);
    name.strip_prefix("WGPU").or(name.strip_prefix("wgpu")).unwrap_or(name)
}

pub fn simplify(ty: &str, data: Data) -> Data {
    match &data {
        Data::Entry(name, _) if name == "Undefined" => Data::Null,
        Data::Record(_) if ty == "StringView" => text(&data),
        Data::Record(members) if members.iter().any(|it| it.name == "nextInChain") => {
            let own = members.iter().filter(|it| it.name != "nextInChain");
            let mut members: Vec<_> = own.map(|it| (it.name.clone(), it.data.clone())).collect();
            add_links(data.get("nextInChain"), &mut members);
            Data::record(members)
        }
        _ => data,
    }
}

/// Empty text counts as none.
fn text(view: &Data) -> Data {
    let Data::Bytes(bytes) = view.get("data").single() else { return Data::Null };
    let len = match view.get("length").number() {
        u64::MAX => bytes.iter().position(|byte| *byte == 0).unwrap_or(bytes.len()),
        len => bytes.len().min(len as usize),
    };
    (len > 0).then(|| &bytes[..len]).into()
}

/// Makes each extension a member that is named after its type.
///
/// A trace has a chain as a list of links, or as a first link that leads to the next.
fn add_links(chain: &Data, members: &mut Vec<(Name, Data)>) {
    for link in chain.items() {
        match link {
            Data::Variant(name, fields) if !fields.is_null() => {
                // An extension says something by being there, whatever its fields hold.
                members.push((name.clone(), fields.with("chain", true)));
                add_links(fields.get("chain.next"), members);
            }
            Data::Record(_) => members.push(("nextInChain".into(), true.into())),
            _ => {}
        }
    }
}
