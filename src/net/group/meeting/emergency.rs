//! What a meeting does for ranks that must all stay: rounds that wait for everyone, and one for when they fail to.

use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::round::Round;
use super::wire::Presence;
use super::{Absence, Meeting, decode};
use crate::error::Result;

const ALARM: &str = "alarm";

impl Meeting {
    /// Rank 0 calls `reduce` with every rank's `mine`, however long they take, and all get its answer.
    pub fn reduce_all<T, U>(&self, name: &str, mine: &T, reduce: impl FnOnce(Vec<T>) -> U) -> Result<U>
    where
        T: Serialize + DeserializeOwned,
        U: Serialize + DeserializeOwned,
    {
        let take = |topic: &str, count| {
            self.mailbox.wait(|state, _| match state.refusal() {
                Some(error) => Some(Err(error)),
                None => (state.posts(topic).len() == count).then(|| Ok(state.finish(topic))),
            })
        };
        let (parts_topic, answer_topic) = (format!("parts of {name}"), format!("answer to {name}"));
        self.post(Some(0), &parts_topic, serde_json::to_string(mine)?);
        if self.rank() > 0 {
            return decode(&take(&answer_topic, 1)?.into_values().collect::<String>());
        }
        let answer =
            reduce(take(&parts_topic, self.ranks())?.values().map(|part| decode(part)).collect::<Result<_>>()?);
        self.mailbox.change(|state| state.finish(&answer_topic));
        self.post(None, &answer_topic, serde_json::to_string(&answer)?);
        Ok(answer)
    }

    pub fn has_anyone_ended(&self) -> bool {
        let state = self.mailbox.look();
        (0..self.ranks()).any(|rank| state.presence(rank) == Presence::Gone)
    }

    pub fn sound_alarm(&self, alarm: &impl Serialize) {
        self.post(None, ALARM, serde_json::to_string(alarm).unwrap_or_default());
    }

    pub fn heard_alarm<T: DeserializeOwned>(&self) -> Option<T> {
        decode(self.mailbox.look().posts(ALARM).values().next()?).ok()
    }

    /// Like [`Meeting::decide`], but outside the order of the rounds. `judge` also learns who is absent, and why.
    pub fn hear_everyone<T, U>(
        &self,
        name: &str,
        mine: &T,
        patience: Duration,
        judge: impl FnOnce(Vec<Option<T>>, &[(usize, Absence)]) -> U,
    ) -> Result<U>
    where
        T: Serialize + DeserializeOwned,
        U: Serialize + DeserializeOwned,
    {
        let round = Round { meeting: self, name: name.to_owned(), expected: (0..self.ranks()).collect(), patience };
        Ok(round.run(mine, judge)?.value)
    }
}
