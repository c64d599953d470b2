using System;
using System.Reflection;

namespace GcTest.Probes;

/// <summary>The heap's size, laid out as Rust reads it. A figure that the runtime lacks is negative.</summary>
internal readonly struct HeapReading(long inUse, long size, long fragmented, long committed)
{
    public readonly long InUse = inUse, Size = size, Fragmented = fragmented, Committed = committed;
}

/// <summary>GC.GetGCMemoryInfo, whose type netstandard2.1 does not declare.</summary>
internal abstract class MemoryInfo
{
    private const long Absent = -1;

    private static readonly MethodInfo GetInfo = typeof(GC).GetMethod("GetGCMemoryInfo", Type.EmptyTypes);

    public static MemoryInfo Instance { get; } =
        (MemoryInfo)Activator.CreateInstance(typeof(Typed<>).MakeGenericType(GetInfo.ReturnType));

    public abstract HeapReading ReadHeap();

    public abstract long Read(string property);

    /// <summary>Typed delegates read the struct without boxing it on the heap under test.</summary>
    private sealed class Typed<TInfo> : MemoryInfo
        where TInfo : struct
    {
        private readonly Func<TInfo> _getInfo = (Func<TInfo>)GetInfo.CreateDelegate(typeof(Func<TInfo>));
        private readonly Getter _heapSize = GetterOf("HeapSizeBytes");
        private readonly Getter _fragmented = GetterOf("FragmentedBytes");
        private readonly Getter _committed = GetterOf("TotalCommittedBytes");

        private delegate long Getter(ref TInfo info);

        public override HeapReading ReadHeap()
        {
            TInfo info = _getInfo();
            long inUse = Math.Max(GC.GetTotalMemory(false), 0);
            return new HeapReading(inUse, _heapSize(ref info), _fragmented(ref info), _committed(ref info));
        }

        public override long Read(string property)
        {
            TInfo info = _getInfo();
            return GetterOf(property)(ref info);
        }

        private static Getter GetterOf(string property) =>
            (Getter?)typeof(TInfo).GetProperty(property)?.GetMethod.CreateDelegate(typeof(Getter)) ?? ((ref TInfo _) => Absent);
    }
}
