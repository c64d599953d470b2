using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using GcTest.Interop;
using GcTest.Probes;

namespace GcTest.Trees;

/// <summary>The tree workload's callbacks. A mutator crosses the ABI as a GCHandle.</summary>
internal static class TreeCalls
{
    private const int ComputeSteps = 10_000;

    public static readonly TreeCallbacks Callbacks = new()
    {
        measure_object = (uint sizeClass, out ulong bytes) => Callback.Guard((int)sizeClass, static sizeClass => ObjectSize.Measure(sizeClass), out bytes),
        measure_live = (out ulong bytes) => Callback.Guard(0, static _ => MeasureLive(), out bytes),
        compute = () => Callback.Guard(1u, static seed => Compute(seed)),
        create_mutator = (uint trees, uint slots, uint arrayBytes, out ulong mutator) =>
            Callback.Guard((trees, slots, arrayBytes), static call => Create((int)call.trees, (int)call.slots, (int)call.arrayBytes), out mutator),
        destroy_mutator = mutator => Callback.Guard(mutator, static mutator => HandleOf(mutator).Free()),
        plant = (mutator, trees) => Callback.Guard((mutator, trees), static call => Of(call.mutator).Plant((int)call.trees)),
        grow = (mutator, nodes, nodeCount, shares, shareCount) => Callback.Guard(
            (mutator, nodes, nodeCount, shares, shareCount),
            static call => Of(call.mutator).Grow(Callback.SpanOf<PlacedNode>(call.nodes, call.nodeCount), Callback.SpanOf<TreeShare>(call.shares, call.shareCount))),
        settle = (mutator, slots, count) =>
            Callback.Guard((mutator, slots, count), static call => Of(call.mutator).Settle(Callback.SpanOf<uint>(call.slots, call.count))),
        allocate_arrays = (mutator, kind, first, end, marked) => Callback.Guard(
            (mutator, kind, first, end, marked),
            static call => Of(call.mutator).AllocateArrays((int)call.kind, (int)call.first, (int)call.end, call.marked != 0)),
        release = (mutator, first, end) =>
            Callback.Guard((mutator, first, end), static call => Of(call.mutator).Release((int)call.first, (int)call.end)),
        count_intact = (ulong mutator, uint first, uint end, out uint intact) =>
            Callback.Guard((mutator, first, end), static call => (uint)Of(call.mutator).CountIntact((int)call.first, (int)call.end), out intact),
        take_tally = (mutator, counts, count) =>
            Callback.Guard((mutator, counts, count), static call => Of(call.mutator).TakeTally(Callback.SpanOf<ulong>(call.counts, call.count))),
    };

    private static ulong Create(int trees, int slots, int arrayBytes) =>
        (ulong)(nuint)(nint)GCHandle.ToIntPtr(GCHandle.Alloc(new TreeMutator(trees, slots, arrayBytes)));

    private static GCHandle HandleOf(ulong mutator) => GCHandle.FromIntPtr((nint)(nuint)mutator);

    private static TreeMutator Of(ulong mutator) => (TreeMutator)HandleOf(mutator).Target;

    private static ulong MeasureLive()
    {
        // Dead objects that wait for the finalizer thread would count as live.
        GC.WaitForPendingFinalizers();
        GC.Collect(GC.MaxGeneration, GCCollectionMode.Forced, blocking: true, compacting: true);

        // As of the collection itself: the finalizer thread may have allocated since.
        HeapReading heap = MemoryInfo.Instance.ReadHeap();
        return (ulong)(heap.heap_size_bytes - heap.fragmented_bytes);
    }

    /// <summary>A loop with no call in it, so the runtime can stop the thread at any instruction.</summary>
    [MethodImpl(Callback.Optimised)]
    private static uint Compute(uint state)
    {
        for (int step = 0; step < ComputeSteps; step++)
        {
            state = (state * 31) + 7;
        }

        return state;
    }
}
