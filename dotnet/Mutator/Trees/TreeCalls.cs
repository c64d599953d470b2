using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using GcTest.Probes;
using GcTest.Scenarios;

namespace GcTest.Trees;

/// <summary>The tree workload's calls. A mutator crosses the ABI as a GCHandle, in a call's first word.</summary>
internal static class TreeCalls
{
    private const int ComputeSteps = 10_000;

    public static readonly (string, Action<Call>)[] Calls =
    [
        ("trees.measure_object", static call => call.Answer(ObjectSize.Measure(call.Int(0)))),
        ("trees.measure_live", static call => call.Answer(MeasureLive())),
        ("trees.compute", static _ => Compute(1)),
        ("trees.create", static call => call.Answer(Create(call.Int(0), call.Int(1), call.Int(2)))),
        ("trees.destroy", static call => HandleOf(call).Free()),
        ("trees.plant", static call => Of(call).Plant(call.Int(1))),
        ("trees.grow", static call => Of(call).Grow(call.Slice<PlacedNode>(1), call.Slice<TreeShare>(3))),
        ("trees.settle", static call => Of(call).Settle(call.Slice<uint>(1))),
        ("trees.arrays", static call => Of(call).AllocateArrays(call.Int(1), call.Int(2), call.Int(3), call.Int(4) != 0)),
        ("trees.release", static call => Of(call).Release(call.Int(1), call.Int(2))),
        ("trees.count_intact", static call => call.Answer(Of(call).CountIntact(call.Int(1), call.Int(2)))),
        ("trees.take_tally", static call => Of(call).TakeTally(call.Slice<ulong>(1))),
    ];

    private static IntPtr Create(int trees, int slots, int arrayBytes) =>
        GCHandle.ToIntPtr(GCHandle.Alloc(new TreeMutator(trees, slots, arrayBytes)));

    private static unsafe GCHandle HandleOf(Call call) => GCHandle.FromIntPtr((IntPtr)call.Address(0));

    private static TreeMutator Of(Call call) => (TreeMutator)HandleOf(call).Target;

    private static ulong MeasureLive()
    {
        // Dead objects that wait for the finalizer thread would count as live.
        GC.WaitForPendingFinalizers();
        GC.Collect(GC.MaxGeneration, GCCollectionMode.Forced, blocking: true, compacting: true);

        // As of the collection itself: the finalizer thread may have allocated since.
        HeapReading heap = MemoryInfo.Instance.ReadHeap();
        return (ulong)(heap.Size - heap.Fragmented);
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
