//! Applies records, spelt out as `docs/trace-format.md` gives them.

fn apply(state: &mut State, command: u16, receiver: u64, args: &[&[u8]]) -> rt::Result {
    let args = args.concat();
    let args = &mut apic_record::Decoder::new(&args, &());
    state.apply(command, receiver, args, &mut (), &mut rt::Context::default())
}

pub fn drive() -> rt::Result {
    let state = &mut State::new()?;
    let (label, pair) = (b"\x01\x04hi", b"\x01\x08\x09");
    let back = b"\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01";
    let tree = b"\x01\x02a\x01\x02b\x00";
    apply(state, 0, 4, &[label, back, pair, tree, b"\x07"])?;
    apply(state, 1, 4, &[])?;
    // The first slice is a payload of 50 bytes, which nothing needs to load.
    apply(state, 2, 7, &[b"\x65\x00", b"\x03hashhash\x00", b"\x04\x05\x06"])?;
    let expected = concat!(
        r##"{"Buffers":{"7":{"$ref":"#/Latest"}},"Latest":{"device":4,"desc":{"label":"hi","##,
        r#""side":"BACK","source":{"Pair":[8,9]},"#,
        r#""tree":{"name":"a","children":[{"name":"b","children":[]}]},"done":null,"blank":{}},"#,
        r##""me":{"$ref":"#/Latest"},"uploaded":53,"kept":[5,6]},"Chain":null}"##,
    );
    assert_eq!(state.to_json().to_string(), expected);

    let failure = |args: &[&[u8]]| apply(&mut State::new()?, 0, 4, args);
    assert_eq!(failure(&[label]).unwrap_err().to_string(), "the arguments end too early");
    assert_eq!(
        failure(&[label, back, b"\x09"]).unwrap_err().to_string(),
        "9 is not a value of `Source`"
    );
    assert!(failure(&[label, back, pair, b"\x01", &b"\x00\x01".repeat(100_000)]).is_err());

    // A chain of 16,384 links comes out whole, in pieces that JSON readers can nest.
    apply(state, 3, 0, &[b"\x80\x80\x01"])?;
    let text = state.to_json().to_string();
    assert_eq!(text.matches("\"next\"").count(), 16_384);
    assert!(text.parse::<rt::Json>().is_ok());
    Ok(())
}
