using System;
using System.Collections.Concurrent;
using System.Diagnostics.Tracing;

namespace GcTest.RepeatingHost;

/// <summary>The number of GC handles of all kinds, which the runtime gives only in an event.</summary>
internal sealed class HandleCounter : EventListener
{
    private const EventKeywords Gc = (EventKeywords)1;

    private readonly BlockingCollection<uint> _counts = [];

    public static uint Count()
    {
        using var counter = new HandleCounter();
        GC.Collect();
        return counter._counts.Take();
    }

    protected override void OnEventSourceCreated(EventSource eventSource)
    {
        if (eventSource.Name == "Microsoft-Windows-DotNETRuntime")
        {
            EnableEvents(eventSource, EventLevel.Informational, Gc);
        }
    }

    protected override void OnEventWritten(EventWrittenEventArgs eventData)
    {
        int field = eventData.PayloadNames.IndexOf("GCHandleCount");
        if (field >= 0)
        {
            _counts.Add((uint)eventData.Payload[field]);
        }
    }
}
