using System;
using System.Diagnostics.Tracing;
using System.Runtime.InteropServices;
using System.Threading;

namespace GcTest;

/// <summary>What the process holds, for finding leaks. RepeatingHost compiles this file too.</summary>
internal static class Holdings
{
    /// <summary>As of a collection: GC.GetTotalMemory adds 8 KB for each thread that has allocated since.</summary>
    public static long ManagedBytes()
    {
        GC.Collect();
        GC.WaitForPendingFinalizers();
        GC.Collect(GC.MaxGeneration, GCCollectionMode.Forced, blocking: true, compacting: true);

        // netstandard2.1 does not declare it.
        object info = typeof(GC).GetMethod("GetGCMemoryInfo", Type.EmptyTypes).Invoke(null, null);
        long Read(string property) => (long)info.GetType().GetProperty(property).GetValue(info);
        return Read("HeapSizeBytes") - Read("FragmentedBytes");
    }

    public static long NativeBytes() => mallinfo().InUse;

    public static object GcHandles()
    {
        using var counter = new HandleCounter();
        return counter.Count();
    }

    [DllImport("libc")]
    private static extern MallocInfo mallinfo();

    [StructLayout(LayoutKind.Explicit, Size = 40)]
    private readonly struct MallocInfo
    {
        [FieldOffset(16)]
        private readonly int _mapped;

        [FieldOffset(28)]
        private readonly int _inArenas;

        public long InUse => (long)_mapped + _inArenas;
    }

    /// <summary>Only the runtime's GCHeapStats event tells how many handles there are.</summary>
    private sealed class HandleCounter : EventListener
    {
        private const EventKeywords GcKeyword = (EventKeywords)1;

        private volatile object? _count;

        public object Count()
        {
            while (_count is null)
            {
                GC.Collect();
                Thread.Sleep(20);
            }

            return _count;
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
            if (eventData.PayloadNames?.IndexOf("GCHandleCount") is >= 0 and int index)
            {
                _count ??= eventData.Payload[index];
            }
        }
    }
}
