//! Each call finds only the memory that the real one would have written.

use rt::Pointer;

pub fn drive() -> rt::Result {
    let (mut state, mut memory) = (State::new()?, rt::SparseMemory::default());
    let cx = &mut rt::Context::new(&mut memory);
    let (a, b, byte) =
        (Pointer::<i32>::new(100), Pointer::<i32>::new(200), Pointer::<u8>::new(300));
    a.set(0, 11, cx)?;
    b.set(0, 22, cx)?;
    byte.set(0, 33, cx)?;

    for (which, first, picked) in [(1, a, 11), (0, a, 22), (0, Pointer::new(0), 22)] {
        state.pick(which, first, b, cx)?;
        assert_eq!(state.picked, picked);
    }
    assert_eq!((a.get(0, cx)?, b.get(0, cx)?), (11, 22));
    for (which, second, picked) in [(0, byte, 11), (5, byte, 33), (5, Pointer::new(0), 0)] {
        state.pick_case(which, a, second, cx)?;
        assert_eq!(state.picked, picked);
    }
    state.also_returned(Pointer::new(0), 44, cx)?;
    assert_eq!(state.picked, 44);
    state.extended(2, cx)?;
    assert_eq!(state.picked, 206);
    Ok(())
}
