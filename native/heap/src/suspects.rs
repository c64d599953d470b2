//! From the groups that grow to one leak for each holder.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::fields::Link;
use crate::graph::{Graph, Type};
use crate::growth::{Figures, History, Trend};
use crate::holders::Holders;
use crate::leak::{self, Kind, Leak};
use crate::path::{self, Hop, Path};
use crate::plumbing::Plumbing;
use crate::tree::{TOP, Tree};
use crate::{names, nui};

/// More are not listed.
const MOST_LEAKS: usize = 50;
const MOST_OTHER_PATHS: usize = 3;
/// No rule suspects a group with fewer bytes.
const SMALLEST: u64 = 8192;

pub(crate) struct Suspects<'a> {
    pub graph: &'a Graph,
    pub holders: &'a Holders,
    /// Of a group, in each snapshot.
    pub figures: &'a dyn Fn(u32) -> Vec<Figures>,
    /// A history that lacks only its figures.
    pub timing: History<'a>,
}

/// The topmost groups that grow inside one collection, such as its keys and its values.
struct Growth {
    /// The collection, or the one group.
    anchor: u32,
    /// The one that gained most comes first.
    tops: Vec<u32>,
    trend: Trend,
    by_size: bool,
    is_bounded: bool,
    intervals: usize,
}

impl Suspects<'_> {
    fn tree(&self) -> &Tree {
        &self.holders.tree
    }

    fn kind(&self, group: u32) -> &Type {
        &self.graph.types[self.tree()[group].kind as usize]
    }

    fn with_history<T>(&self, group: u32, read: impl FnOnce(&History) -> T) -> T {
        let figures = (self.figures)(group);
        read(&History {
            figures: &figures,
            ..self.timing
        })
    }

    fn gain(&self, group: u32, intervals: usize, of: fn(&Figures) -> u64) -> u64 {
        let figures = (self.figures)(group);
        let last = figures.len() - 1;
        of(&figures[last]).saturating_sub(of(&figures[last - intervals]))
    }

    /// Those that keep growing, and those that have grown for too short a time to tell. The fastest come first.
    pub fn leaks(&self) -> (Vec<Leak>, Vec<Leak>) {
        let mut growths = self.growths();
        let gain = |growth: &Growth| {
            self.gain(growth.tops[0], growth.intervals, |of| of.total_bytes)
                / growth.intervals as u64
        };
        growths.sort_by_cached_key(|growth| (growth.trend == Trend::Unsure, Reverse(gain(growth))));
        growths.truncate(MOST_LEAKS);
        if growths.is_empty() {
            return Default::default();
        }
        let children = self.tree().children();
        let found = growths.iter().map(|growth| {
            let (end, leak) = self.leak(growth, &growths, &children);
            (growth, end, leak)
        });
        let mut found: Vec<_> = found.collect();
        found.sort_by_key(|(growth, _, leak)| {
            let pace = leak.bytes_per_second.map(|rate| rate as u64);
            (
                growth.trend == Trend::Unsure,
                Reverse((pace, leak.gained_bytes / growth.intervals as u64)),
            )
        });

        let ends: Vec<_> = found.iter().map(|&(_, end, _)| end).collect();
        let mut referrers = Vec::from_iter(self.holders.referrers(self.graph, &ends));
        referrers.sort_by_key(|&((_, from, _), count)| (Reverse(count), from));
        let (mut leaks, mut unsure) = (Vec::new(), Vec::new());
        for (growth, end, mut leak) in found {
            let holds_most = referrers
                .iter()
                .filter(|&&((to, ..), count)| to == end && count * 2 >= leak.objects);
            let others = holds_most
                .filter_map(|&((_, from, link), _)| self.other_path(growth, end, from, link));
            leak.other_paths = others
                .filter(|path| *path != leak.path)
                .take(MOST_OTHER_PATHS)
                .collect();
            if growth.trend == Trend::Unsure {
                &mut unsure
            } else {
                &mut leaks
            }
            .push(leak);
        }
        (leaks, unsure)
    }

    fn growths(&self) -> Vec<Growth> {
        let tree = self.tree();
        let count = tree.groups.len();
        let mut trends = vec![Trend::Level; count];
        let (mut exempt, mut in_leak) = (vec![false; count], vec![false; count]);
        for (at, group) in tree.groups.iter().enumerate().skip(1) {
            let above = group.parent as usize;
            exempt[at] = exempt[above]
                || group.total_bytes < SMALLEST
                || group.link == Link::NoRoot
                || self.is_pool(at as u32)
                || nui::is_bookkeeping(self.kind(at as u32));
            if exempt[at] {
                continue;
            }
            let name = &self.kind(at as u32).name;
            let has_length = names::is_array(name) || name == "System.String";
            self.with_history(at as u32, |history| {
                if in_leak[above] {
                    // What multiplies with a leak is a part of it. An object that all its items share may hold another.
                    in_leak[at] = !history.is_constant();
                } else {
                    trends[at] = history.trend(has_length);
                    in_leak[at] = trends[at] == Trend::MoreObjects;
                }
            });
        }
        let suspects = (0..).zip(&trends).filter(|&(at, &trend)| {
            let is_below_another = || {
                tree.upwards(at)
                    .skip(1)
                    .any(|above| trends[above as usize] == Trend::Unsure)
            };
            trend != Trend::Level && !(trend == Trend::Unsure && is_below_another())
        });
        let mut by_anchor = BTreeMap::<u32, Vec<u32>>::new();
        suspects.for_each(|(at, _)| by_anchor.entry(self.anchor(at)).or_default().push(at));
        let growths = by_anchor.into_iter().map(|(anchor, mut tops)| {
            // A collection's arrays grow because its items do.
            let by_firmness = [Trend::MoreObjects, Trend::LargerArrays, Trend::Unsure];
            let trend = by_firmness
                .into_iter()
                .find(|&trend| tops.iter().any(|&at| trends[at as usize] == trend));
            let trend = trend.unwrap_or(Trend::Unsure);
            tops.retain(|&at| trends[at as usize] == trend);
            let all = self.timing.seconds.len();
            tops.sort_by_key(|&at| Reverse(self.gain(at, all, |of| of.total_bytes)));
            let growing = match trend {
                Trend::LargerArrays => 0,
                _ => self.with_history(tops[0], |history| history.growing_intervals()),
            };
            let is_bounded = growing > 0 && self.fills_fixed_array(tops[0]);
            Growth {
                anchor,
                tops,
                is_bounded,
                trend: if is_bounded { Trend::Unsure } else { trend },
                by_size: growing == 0,
                intervals: if growing == 0 { all } else { growing },
            }
        });
        growths.collect()
    }

    /// `ArrayPool` keeps some arrays in each thread, under a type that has the pool's name or stands for it.
    fn is_pool(&self, group: u32) -> bool {
        let kind = self.kind(group);
        Plumbing::of(kind) == Some(Plumbing::ArrayPool)
            || !kind.own && names::simple(&kind.name) == "ThreadLocalArray"
    }

    /// Whether the group's objects are elements of an array that is in no collection, and has kept its size.
    fn fills_fixed_array(&self, group: u32) -> bool {
        let (tree, array) = (self.tree(), self.tree()[group].parent);
        if array == TOP || tree[group].fold.is_some() || !names::is_array(&self.kind(array).name) {
            return false;
        }
        let has_kept_size = |array| {
            let figures = (self.figures)(array);
            let sizes = figures
                .iter()
                .map(|of| of.bytes)
                .skip_while(|&bytes| bytes == 0);
            sizes.clone().min() == sizes.max()
        };
        // A large table may be cut into an array of arrays.
        let is_fixed = |above| names::is_array(&self.kind(above).name) && has_kept_size(above);
        let owner = tree.upwards(array).find(|&above| !is_fixed(above));
        owner.is_none_or(|owner| self.kind(owner).own && Plumbing::of(self.kind(owner)).is_none())
    }

    /// The collection that the group is in or is a part of, or else the group.
    fn anchor(&self, group: u32) -> u32 {
        let mut anchor = group;
        for above in self.tree().upwards(group).skip(1) {
            let plumbing = Plumbing::of(self.kind(above));
            // The runtime keeps unrelated statics in one array.
            let is_table =
                self.tree()[above].parent == TOP && self.kind(above).name == "System.Object[]";
            match plumbing {
                Some(found) if found.is_inner() && !is_table => anchor = above,
                Some(found) if found.collects() && !is_table => return above,
                _ => break,
            }
        }
        anchor
    }

    /// The group to name: the first of the user's types that grows, or else what the plumbing leads to.
    fn end(&self, growth: &Growth, children: &[Vec<u32>]) -> u32 {
        let gain = |group, of| self.gain(group, growth.intervals, of);
        let least = gain(growth.tops[0], |of| of.objects).div_ceil(4);
        let mut level = growth.tops.clone();
        // A lower rank is better, and so is an earlier level.
        let mut best = (u8::MAX, growth.tops[0]);
        while !growth.by_size && !level.is_empty() {
            level.sort_by_key(|&group| Reverse(gain(group, |of| of.total_bytes)));
            for &group in &level {
                let kind = self.kind(group);
                let leads_on = || {
                    children[group as usize]
                        .iter()
                        .any(|&child| gain(child, |of| of.objects) >= least)
                };
                let rank = match Plumbing::of(kind) {
                    None if kind.own && !names::is_generated(&kind.name) => return group,
                    Some(_) if leads_on() => 3,
                    _ if kind.own => 1,
                    _ => 2,
                };
                best = std::cmp::min_by_key(best, (rank, group), |&(rank, _)| rank);
            }
            let below = level
                .iter()
                .flat_map(|&group| &children[group as usize])
                .copied();
            level = below
                .filter(|&child| gain(child, |of| of.objects) >= least)
                .collect();
        }
        best.1
    }

    fn leak(&self, growth: &Growth, all: &[Growth], children: &[Vec<u32>]) -> (u32, Leak) {
        let (graph, tree, intervals) = (self.graph, self.tree(), growth.intervals);
        let end = self.end(growth, children);
        let hops = path::hops(graph, tree, end);
        let grows = hops
            .iter()
            .rposition(|hop| growth.tops.contains(&hop.group))
            .unwrap_or(0);
        let kind = match growth.is_bounded {
            true => Kind::FixedArray,
            false => Kind::of(graph, &hops, grows, growth.by_size),
        };
        let holder = nui::window_event(graph, &hops, grows)
            .or_else(|| leak::holder(graph, tree, &hops, grows));
        let disposed_objects = nui::disposed(graph, self.holders, end);

        let mut bytes = vec![0u64; self.timing.seconds.len() + 1];
        for figures in growth.tops.iter().map(|&top| (self.figures)(top)) {
            bytes
                .iter_mut()
                .zip(figures)
                .for_each(|(sum, of)| *sum += of.total_bytes);
        }
        // A leak that lies below this one has its own bytes.
        let tops = || all.iter().flat_map(|other| &other.tops);
        let next_above = |top: u32| {
            tree.upwards(top)
                .skip(1)
                .find(|above| tops().any(|top| top == above))
        };
        for &below in
            tops().filter(|&&top| next_above(top).is_some_and(|above| growth.tops.contains(&above)))
        {
            for (sum, of) in bytes.iter_mut().zip((self.figures)(below)) {
                *sum = sum.saturating_sub(of.total_bytes);
            }
        }
        let last = bytes.len() - 1;
        let gained_bytes = bytes[last].saturating_sub(bytes[last - intervals]);
        // One array that has come to be is not a rate of objects.
        let gained_objects = match growth.by_size {
            true => 0,
            false => self.gain(end, intervals, |of| of.objects),
        };
        let seconds: Option<f64> = self.timing.seconds[last - intervals..]
            .iter()
            .copied()
            .sum();
        let type_name = self.kind(end).name.clone();
        let mut advice = kind.advice(holder.as_deref(), &names::short(&type_name));
        if let Some(count @ 1..) = disposed_objects {
            advice += &format!(
                " Of these views, {count} are disposed, yet held: Dispose frees only their native side."
            );
        }
        let leak = Leak {
            advice,
            disposed_objects,
            type_name,
            path: Path::along(graph, tree, &hops),
            kind,
            holder,
            objects: tree[end].objects,
            bytes: bytes[last],
            snapshots: intervals + 1,
            gained_objects,
            gained_bytes,
            objects_per_second: seconds.map(|seconds| gained_objects as f64 / seconds),
            bytes_per_second: seconds.map(|seconds| gained_bytes as f64 / seconds),
            bytes_by_snapshot: bytes,
            other_paths: Vec::new(),
            sites: None,
            own: self.kind(end).own,
            held_types: self.types_below(end, children),
        };
        (end, leak)
    }

    /// The nearest first.
    fn types_below(&self, group: u32, children: &[Vec<u32>]) -> Vec<String> {
        const MOST_GROUPS: usize = 100;
        let (mut groups, mut next) = (children[group as usize].clone(), 0);
        while let Some(&group) = groups.get(next).filter(|_| groups.len() < MOST_GROUPS) {
            groups.extend(&children[group as usize]);
            next += 1;
        }
        groups
            .iter()
            .take(MOST_GROUPS)
            .map(|&group| names::short(&self.kind(group).name))
            .collect()
    }

    /// The path by way of `from`, unless that is only reached through the leak itself.
    fn other_path(&self, growth: &Growth, end: u32, from: u32, link: Link) -> Option<Path> {
        let tree = self.tree();
        if from == tree[end].parent && (from != TOP || link == tree[end].link)
            || tree.upwards(from).any(|above| above == growth.anchor)
            || growth.by_size
        {
            return None;
        }
        let mut hops = path::hops(self.graph, tree, from);
        hops.push(Hop {
            link,
            kind: tree[end].kind,
            group: end,
        });
        Some(Path::along(self.graph, tree, &hops))
    }
}
