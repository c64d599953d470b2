using System;
using System.Diagnostics.Tracing;
using GcTest.Interop;

namespace GcTest.Probes;

/// <summary>The fallback source of GC events. The runtime allocates some kilobytes a collection to feed it.</summary>
internal sealed class GcListener : EventListener
{
    private const EventKeywords GcKeyword = (EventKeywords)1;
    private const int MostFields = 16;
    private const ulong NanosecondsPerTick = 100;
    private static GcListener? _current;

    /// <summary>The handle that events are reported to.</summary>
    public static ulong Runtime { get; set; }

    public static void Switch(bool on)
    {
        _current?.Dispose();
        _current = on ? new GcListener() : null;
    }

    protected override void OnEventSourceCreated(EventSource eventSource)
    {
        if (eventSource.Name == "Microsoft-Windows-DotNETRuntime")
        {
            EnableEvents(eventSource, EventLevel.Informational, GcKeyword);
        }
    }

    protected override void OnEventWritten(EventWrittenEventArgs eventData)
    {
        Span<ulong> fields = stackalloc ulong[MostFields];
        int count = Math.Min(eventData.Payload?.Count ?? 0, MostFields);
        for (int field = 0; field < count; field++)
        {
            fields[field] = eventData.Payload![field] switch
            {
                int value => (uint)value,
                uint value => value,
                ulong value => value,
                _ => 0,
            };
        }

        ulong unixNs = (ulong)(eventData.TimeStamp.ToUniversalTime() - DateTime.UnixEpoch).Ticks * NanosecondsPerTick;
        _ = Native.gctest_runtime_report_event(
            Runtime, (uint)eventData.EventId, (ulong)eventData.OSThreadId, unixNs, ref fields[0], (uint)count);

        // The runtime builds every event on this one thread, and nothing else runs on it.
        _ = Native.gctest_runtime_report_listener_bytes(Runtime, (ulong)GC.GetAllocatedBytesForCurrentThread());
    }
}
