//! What commands tell the recorder through the externs of `apis/device.api`, which explains each.

use super::Effects;

macro_rules! events {
    ($($name:ident => $variant:ident { $($param:ident),* },)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum DeviceEvent {
            $($variant { $($param: u64),* },)*
        }

        impl Effects {$(
            #[doc = concat!("The extern `", stringify!($name), "`.")]
            #[inline]
            pub fn $name(&mut self, $($param: u64),*) {
                self.device.push(DeviceEvent::$variant { $($param),* });
            }
        )*}
    };
}

events! {
    allocates => Allocates { memory, size },
    frees => Frees { memory },
    maps => Maps { memory, address, start, size },
    unmaps => Unmaps { memory },
    makes_resource => MakesResource { resource, size, layout },
    places_resource => PlacesResource { resource, memory, offset },
    ends_resource => EndsResource { resource },
    loses_track => LosesTrack { memory },
    starts_list => StartsList { list },
    includes_list => IncludesList { list, other },
    will_write => WillWrite { list, resource, start, size, source },
    will_copy => WillCopy { list, resource, start, size, source, from },
    will_mark => WillMark { list, object, position },
    clears_mark => ClearsMark { object, position },
    adds_code => AddsCode { program, address, size },
    links_program => LinksProgram { program, other },
    ends_program => EndsProgram { program },
    clears_set => ClearsSet { set },
    sets_descriptor => SetsDescriptor { set, element, resource, start, size, is_dynamic },
    copies_descriptors => CopiesDescriptors { set, element, source, from, count },
    binds_program => BindsProgram { list, point, program },
    binds_set => BindsSet { list, slot, set, offset },
    binds_descriptor => BindsDescriptor { list, slot, element, resource, start, size },
    makes_queue => MakesQueue { queue, device },
    makes_timeline => MakesTimeline { semaphore, value },
    ends_semaphore => EndsSemaphore { semaphore },
    releases_work => ReleasesWork {},
    raises => Raises { semaphore, value },
    starts_batch => StartsBatch { queue },
    batch_awaits => BatchAwaits { queue, semaphore, value },
    batch_runs => BatchRuns { queue, list },
    batch_signals => BatchSignals { queue, semaphore, value },
    batch_fences => BatchFences { queue, signalled },
    sees_idle => SeesIdle { owner },
    sees_fence => SeesFence { signalled },
    sees_mark => SeesMark { object, position },
    sees_value => SeesValue { semaphore, value },
}
