//! Runs the halves of commands around a pretended real call.

use std::any::TypeId;

use rt::{Memory, Pointer, Region};

#[derive(Default)]
struct Watched {
    bytes: rt::SparseMemory,
    notes: Vec<(&'static str, u64, u64)>,
}

impl Memory for Watched {
    fn load(&mut self, region: Region, bytes: &mut [u8]) -> rt::Result {
        self.bytes.load(region, bytes)
    }

    fn store(&mut self, region: Region, bytes: &[u8]) -> rt::Result {
        self.bytes.store(region, bytes)
    }

    fn read(&mut self, region: Region) -> rt::Result {
        self.notes.push(("read", region.address, region.size));
        Ok(())
    }

    fn write(&mut self, region: Region) -> rt::Result {
        self.notes.push(("write", region.address, region.size));
        Ok(())
    }
}

fn put(cx: &mut rt::Context<'_>, address: u64, bytes: &[u8]) -> rt::Result {
    let region =
        Region { root: address, address, size: bytes.len() as u64, element: TypeId::of::<u8>() };
    cx.memory.store(region, bytes)
}

struct Thermometer;

impl Externs for Thermometer {
    fn warn(
        &mut self,
        what: rt::Any,
        detail: rt::Any,
        state: &mut State,
        _: &mut rt::Context<'_>,
    ) -> rt::Result<u32> {
        assert_eq!((what.type_name(), detail.type_name()), (Some("TooHot"), Some("string")));
        Ok(what.get::<TooHot>("TooHot")?.degrees as u32 + state.calls)
    }
}

pub fn drive() -> rt::Result {
    let (mut state, mut memory) = (State::new()?, Watched::default());
    let mut context = rt::Context::new(&mut memory);
    let cx = &mut context;
    cx.thread = 3;

    // A `Desc` as C lays it out, across the boundary of two pages.
    put(cx, 250, &[1, 0, 0, 0, 64, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0])?;
    put(cx, 512, b"quad\0")?;
    let finish = state.create_before(Pointer::new(250), Pointer::new(600), cx)?;
    assert_eq!((state.calls, state.buffers.len()), (1, 0));
    put(cx, 600, &77_u64.to_le_bytes())?;
    assert_eq!(finish(-5, &mut state, cx)?, -5);
    let expected = r#"{"Buffers":{"77":{"size":64,"name":"quad","thread":3}},"Calls":1}"#;
    assert_eq!(state.to_json().to_string(), expected);

    let unknown = state.create(Pointer::new(9000), Pointer::new(600), 0, cx).unwrap_err();
    assert_eq!(*unknown.fault(), rt::Fault::UnknownMemory(9000));

    // The source is taken before the call, which may then overwrite it.
    let finish = state.mirror_before(Pointer::new(512), Pointer::new(700), cx)?;
    put(cx, 512, b"xxxx")?;
    finish(&mut state, cx)?;
    assert_eq!(Pointer::<[u8; 2]>::new(700).get(0, cx)?, *b"qu");
    assert!(Pointer::<u8>::new(702).get(0, cx).is_err());

    let finish = state.bump_before(Pointer::new(600), cx)?;
    put(cx, 600, &[0; 4])?;
    assert_eq!(state.calls, 1);
    finish(&mut state, cx)?;
    assert_eq!((Pointer::<u32>::new(600).get(0, cx)?, state.calls), (78, 11));
    state.bump(Pointer::new(0), cx)?;
    assert_eq!(state.calls, 21);

    assert_eq!(state.heat(100, &mut Thermometer, cx)?, 122);
    state.fill(Pointer::new(596), cx)?;
    assert_eq!((Pointer::<u32>::new(600).get(0, cx)?, state.calls), (78, 22));
    drop(context);
    assert_eq!(memory.notes, [("read", 520, 4), ("write", 708, 1)]);
    Ok(())
}
