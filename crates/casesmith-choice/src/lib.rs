//! Typed choice sequences: record, replay, shrink, mutate, swarm and target.
