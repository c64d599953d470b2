using System;
using GcTest.Interop;

namespace GcTest.Scenarios;

/// <summary>The callbacks of the handles, pinning and safepoint scenarios.</summary>
internal static unsafe class ScenarioCalls
{
    public static readonly ScenarioCallbacks Callbacks = new()
    {
        handles = ForHandles(),
        pinning = ForPinning(),
        safepoint = new SafepointCallbacks
        {
            spin = (body, stop, turns) =>
                Callback.Guard((body, stop, turns), static call => Spinners.Spin(call.body, (uint*)call.stop, (uint*)call.turns)),
        },
    };

    private static HandleCallbacks ForHandles() => new()
    {
        alloc_fresh = (first, handles, count) => Callback.Guard(
            (first, handles, count),
            static call => GcHandles.AllocFresh((int)call.first, Callback.SpanOf<ulong>(call.handles, call.count))),
        alloc_existing = (kind, first, handles, count) => Callback.Guard(
            (kind, first, handles, count),
            static call => GcHandles.AllocExisting(call.kind, (int)call.first, Callback.SpanOf<ulong>(call.handles, call.count))),
        take_census = (uint first, IntPtr handles, uint count, out HandleCensus census) => Callback.Guard(
            (first, handles, count),
            static call => GcHandles.TakeCensus((int)call.first, Callback.SpanOf<ulong>(call.handles, call.count)),
            out census),
        free_handles = (uint stride, IntPtr handles, uint count, out uint freed) => Callback.Guard(
            (stride, handles, count),
            static call => GcHandles.Free((int)call.stride, Callback.SpanOf<ulong>(call.handles, call.count)),
            out freed),
        make_targets = count => Callback.Guard((int)count, static count => HandleTargets.Make(count)),
        add_dependents = (first, end) =>
            Callback.Guard((first, end), static call => HandleTargets.AddDependents((int)call.first, (int)call.end)),
        drop_targets = () => Callback.Guard(0, static _ => HandleTargets.Drop()),
        cycle_through = (table, handles, count) => Callback.Guard(
            (table, handles, count),
            static call => NativeTable.Cycle(call.table, Callback.SpanOf<ulong>(call.handles, call.count))),
    };

    private static PinningCallbacks ForPinning() => new()
    {
        has_pinned_heap = (out uint answer) => Callback.Guard(0, static _ => PinningSlots.HasPinnedHeap ? 1u : 0u, out answer),
        fill_slots = slots => Callback.Guard((int)slots, static slots => PinningSlots.Current.Fill(slots)),
        add_array = (uint slot, uint words, PinKind pin, out ulong address) => Callback.Guard(
            (slot, words, pin),
            static call => PinningSlots.Current.AddArray((int)call.slot, (int)call.words, call.pin),
            out address),
        replace_items = (slots, count) =>
            Callback.Guard((slots, count), static call => PinningSlots.Current.Replace(Callback.SpanOf<int>(call.slots, call.count))),
        locate_array = (uint slot, out ulong address) =>
            Callback.Guard((int)slot, static slot => PinningSlots.Current.Locate(slot), out address),
        release_slots = () => Callback.Guard(0, static _ => PinningSlots.Current.Release()),
        watch_arrays = () => Callback.Guard(0, static _ => PinningSlots.Current.WatchArrays()),
        count_arrays_alive = (out uint alive) => Callback.Guard(0, static _ => PinningSlots.Current.CountArraysAlive(), out alive),
    };
}
