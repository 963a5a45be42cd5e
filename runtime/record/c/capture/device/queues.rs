//! Which of the submitted work can have started, and which the program knows to have ended.

use std::collections::VecDeque;

use hashbrown::{HashMap, HashSet};

use super::lists::Target;

/// The position that tells a fence from the marks of other objects.
pub const FENCE: u64 = u64::MAX;

/// Work that is submitted together. Each queue numbers its batches from 1.
#[derive(Clone, Copy)]
pub struct Batch {
    pub queue: u64,
    pub number: u64,
}

#[derive(Default)]
pub struct Queues {
    queues: HashMap<u64, Queue>,
    /// The batch that signals each fence, and that whose work each mark follows.
    marks: HashMap<(u64, u64), Batch>,
    /// The marks that some list has set since the program cleared them.
    set: HashSet<(u64, u64)>,
    semaphores: HashMap<u64, Semaphore>,
}

#[derive(Default)]
struct Queue {
    device: u64,
    submitted: u64,
    /// The last batch whose waits have all been told.
    described: u64,
    /// The last that waits for nothing that is still to be submitted or raised.
    released: u64,
    ended: u64,
    /// What the batches that are not released can write.
    held: VecDeque<(u64, Vec<Target>)>,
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

    /// Whether some of a queue's work waits for something that the program has yet to do.
    pub fn is_held(&self, queue: u64) -> bool {
        self.queues.get(&queue).is_some_and(|queue| queue.released < queue.submitted)
    }

    /// Gives what the batches that can now start may write. Until then those bytes are not theirs.
    pub fn release(&mut self) -> Vec<(Vec<Target>, Batch)> {
        let mut all = Vec::new();
        while let Some(batch) = self.queues.keys().find_map(|queue| self.next_to_start(*queue)) {
            let queue = self.queues.entry(batch.queue).or_default();
            queue.released = batch.number;
            let count = queue.held.partition_point(|held| held.0 <= batch.number);
            all.extend(queue.held.drain(..count).map(|(_, targets)| (targets, batch)));
        }
        all
    }

    fn next_to_start(&self, name: u64) -> Option<Batch> {
        let queue = &self.queues[&name];
        let number = Some(queue.released + 1).filter(|number| *number <= queue.described)?;
        let is_released = |it: Batch| self.queues[&it.queue].released >= it.number;
        let is_due = |point: Point| match point {
            Point::End(batch) => is_released(batch),
            Point::Value(semaphore, value) => match self.semaphores.get(&semaphore) {
                Some(Semaphore::Timeline { reached, signals }) if *reached < value => {
                    signals.iter().rev().take_while(|it| it.0 >= value).any(|it| is_released(it.1))
                }
                _ => true,
            },
        };
        let waits = queue.waits.range(queue.waits.partition_point(|wait| wait.0 < number)..);
        let can_start = waits.take_while(|wait| wait.0 == number).all(|wait| is_due(wait.1));
        can_start.then_some(Batch { queue: name, number })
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

    /// The queue's latest batch, which is given no more waits after this.
    fn latest(&mut self, name: u64) -> Batch {
        let queue = self.queues.entry(name).or_default();
        queue.described = queue.submitted;
        Batch { queue: name, number: queue.submitted }
    }

    /// Adds a list's work to the latest batch. The marks are those that follow all of that work.
    pub fn add_work(&mut self, queue: u64, targets: Vec<Target>, marks: &[(u64, u64)]) {
        let batch = self.latest(queue);
        let fresh = marks.iter().filter(|mark| self.set.insert(**mark));
        self.marks.extend(fresh.map(|mark| (*mark, batch)));
        self.queues.entry(queue).or_default().held.push_back((batch.number, targets));
        // The batch goes on under a new number, so that a mark says nothing of its later lists.
        self.start_batch(queue);
        self.latest(queue);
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
        let batch = self.latest(queue);
        self.marks.insert((fence, FENCE), batch);
    }

    pub fn clear_mark(&mut self, object: u64, position: u64) {
        self.set.remove(&(object, position));
    }

    /// `owner` is a queue or a device.
    pub fn see_idle(&mut self, owner: u64) {
        let idle = self.queues.iter().filter(|(queue, it)| [**queue, it.device].contains(&owner));
        let ends = idle.map(|(&queue, it)| Point::End(Batch { queue, number: it.submitted }));
        self.see(ends.collect());
    }

    pub fn see_mark(&mut self, object: u64, position: u64) {
        let end = self.marks.remove(&(object, position)).map(Point::End);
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
                queue.described = queue.described.max(number);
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
