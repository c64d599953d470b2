using System;
using System.Runtime;
using GcTest.Scenarios;

namespace GcTest.Probes;

/// <summary>The collector's counters and controls.</summary>
internal static class GcProbes
{
    private const long NanosecondsPerTick = 100;

    private static readonly Func<bool, long> TotalAllocatedBytes =
        Bind.Static<Func<bool, long>>(typeof(GC), "GetTotalAllocatedBytes", typeof(bool))!;

    private static readonly Func<TimeSpan>? TotalPause = Bind.Static<Func<TimeSpan>>(typeof(GC), "GetTotalPauseDuration");

    public static readonly (string, Action<Call>)[] Calls =
    [
        ("runtime.read_counters", ReadCounters),
        ("runtime.read_heap", static call => call.Answer(MemoryInfo.Instance.ReadHeap())),
        ("runtime.read_allocated_bytes", static call => call.Answer(TotalAllocatedBytes(!Observed))),
        ("runtime.collect", static call => GC.Collect(call.Int(0))),
        ("runtime.listen", static call => GcListener.Switch(call.Int(0) != 0)),
        ("runtime.give_back_memory", static _ => GiveBackMemory()),
    ];

    /// <summary>If set, counting bytes stops no thread, as the exact count does. It is then up to 8 KB high for each thread.</summary>
    public static bool Observed { get; set; }

    /// <summary>Compacts every heap. From .NET 7, the collector then also decommits all that is free.</summary>
    private static void GiveBackMemory()
    {
        const GCCollectionMode Aggressive = (GCCollectionMode)3;
        GCSettings.LargeObjectHeapCompactionMode = GCLargeObjectHeapCompactionMode.CompactOnce;
        GC.Collect(2, Environment.Version.Major >= 7 ? Aggressive : GCCollectionMode.Forced, blocking: true, compacting: true);
    }

    private static void ReadCounters(Call call)
    {
        Span<long> counters = call.AnswerWords;
        for (int generation = 0; generation < 3; generation++)
        {
            counters[generation] = GC.CollectionCount(generation);
        }

        counters[3] = TotalPause is null ? -1 : TotalPause().Ticks * NanosecondsPerTick;
    }
}
