//! Which of the submitted work the program knows to have ended.

use std::collections::VecDeque;

use hashbrown::HashMap;

/// The lists that are submitted together. Each queue numbers its batches from 1.
#[derive(Clone, Copy)]
pub struct Batch {
    pub queue: u64,
    pub number: u64,
}

#[derive(Default)]
pub struct Queues {
    queues: HashMap<u64, Queue>,
    /// The batch that signals each fence.
    fences: HashMap<u64, Batch>,
    semaphores: HashMap<u64, Semaphore>,
}

#[derive(Default)]
struct Queue {
    device: u64,
    submitted: u64,
    ended: u64,
    /// What the batches that have not ended wait for, by their numbers.
    waits: VecDeque<(u64, Point)>,
}

#[derive(Clone, Copy)]
enum Point {
    End(Batch),
    /// A timeline semaphore and a value.
    Value(u64, u64),
}

enum Semaphore {
    /// With the last batch that signals it.
    Binary(Batch),
    Timeline {
        reached: u64,
        signals: VecDeque<(u64, Batch)>,
    },
}

impl Queues {
    pub fn has_ended(&self, batch: Batch) -> bool {
        self.queues.get(&batch.queue).is_none_or(|queue| batch.number <= queue.ended)
    }

    /// Whether a batch cannot start before the program gives a semaphore this value.
    pub fn is_held(&self, batch: Batch, semaphore: u64, value: u64) -> bool {
        let Some(Semaphore::Timeline { reached, .. }) = self.semaphores.get(&semaphore) else {
            return false;
        };
        let waits = self.queues.get(&batch.queue).into_iter().flat_map(|queue| &queue.waits);
        let holds = |point: Point| match point {
            Point::Value(it, wanted) => it == semaphore && *reached < wanted && wanted <= value,
            Point::End(_) => false,
        };
        waits.take_while(|(number, _)| *number <= batch.number).any(|(_, point)| holds(*point))
    }

    /// Whether a batch that is not known to have ended raises a timeline to at most this value.
    pub fn is_news(&self, semaphore: u64, value: u64) -> bool {
        let Some(Semaphore::Timeline { signals, .. }) = self.semaphores.get(&semaphore) else {
            return false;
        };
        signals.front().is_some_and(|signal| signal.0 <= value)
    }

    pub fn add_queue(&mut self, queue: u64, device: u64) {
        self.queues.entry(queue).or_default().device = device;
    }

    pub fn add_timeline(&mut self, semaphore: u64, reached: u64) {
        self.semaphores
            .insert(semaphore, Semaphore::Timeline { reached, signals: VecDeque::new() });
    }

    pub fn end_semaphore(&mut self, semaphore: u64) {
        self.semaphores.remove(&semaphore);
    }

    pub fn raise(&mut self, semaphore: u64, value: u64) {
        if let Some(Semaphore::Timeline { reached, .. }) = self.semaphores.get_mut(&semaphore) {
            *reached = value;
        }
    }

    pub fn start_batch(&mut self, queue: u64) {
        self.queues.entry(queue).or_default().submitted += 1;
    }

    pub fn latest(&self, queue: u64) -> Batch {
        Batch { queue, number: self.queues.get(&queue).map_or(0, |queue| queue.submitted) }
    }

    pub fn add_wait(&mut self, queue: u64, semaphore: u64, value: u64) {
        let point = self.semaphores.get(&semaphore).map(|known| match known {
            Semaphore::Timeline { .. } => Point::Value(semaphore, value),
            Semaphore::Binary(signaller) => Point::End(*signaller),
        });
        let queue = self.queues.entry(queue).or_default();
        queue.waits.extend(point.map(|point| (queue.submitted, point)));
    }

    pub fn add_signal(&mut self, queue: u64, semaphore: u64, value: u64) {
        let batch = self.latest(queue);
        match self.semaphores.get_mut(&semaphore) {
            Some(Semaphore::Timeline { signals, .. }) => {
                signals.insert(signals.partition_point(|it| it.0 < value), (value, batch));
            }
            _ => _ = self.semaphores.insert(semaphore, Semaphore::Binary(batch)),
        }
    }

    pub fn add_fence(&mut self, queue: u64, fence: u64) {
        self.fences.insert(fence, self.latest(queue));
    }

    /// `owner` is a queue or a device.
    pub fn see_idle(&mut self, owner: u64) {
        let idle = self.queues.iter().filter(|(queue, it)| [**queue, it.device].contains(&owner));
        let ends = idle.map(|(queue, _)| Point::End(self.latest(*queue))).collect();
        self.see(ends);
    }

    pub fn see_fence(&mut self, fence: u64) {
        let end = self.fences.remove(&fence).map(Point::End);
        self.see(Vec::from_iter(end));
    }

    pub fn see_value(&mut self, semaphore: u64, value: u64) {
        self.see(vec![Point::Value(semaphore, value)]);
    }

    fn see(&mut self, mut points: Vec<Point>) {
        while let Some(point) = points.pop() {
            self.reach(point, &mut points);
        }
    }

    /// Notes that a point is reached, and adds those that must have been reached before it.
    fn reach(&mut self, point: Point, earlier: &mut Vec<Point>) {
        match point {
            Point::End(Batch { queue, number }) => {
                let queue = self.queues.entry(queue).or_default();
                queue.ended = queue.ended.max(number);
                let count = queue.waits.partition_point(|wait| wait.0 <= number);
                earlier.extend(queue.waits.drain(..count).map(|wait| wait.1));
            }
            Point::Value(semaphore, value) => {
                if let Some(Semaphore::Timeline { reached, signals }) =
                    self.semaphores.get_mut(&semaphore)
                {
                    *reached = value.max(*reached);
                    let count = signals.partition_point(|signal| signal.0 <= value);
                    earlier.extend(signals.drain(..count).map(|signal| Point::End(signal.1)));
                }
            }
        }
    }
}
