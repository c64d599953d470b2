using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using GcTest.Interop;

namespace GcTest.Scenarios;

/// <summary>Batches of GCHandle operations. The lists of handles are Rust's, and 0 in one means freed.</summary>
internal static class GcHandles
{
    [MethodImpl(Callback.Optimised)]
    public static void AllocFresh(int first, Span<ulong> handles)
    {
        for (int i = 0; i < handles.Length; i++)
        {
            handles[i] = Alloc(first + i, KindOf(first + i));
        }
    }

    /// <summary>A negative <paramref name="kind"/> takes the four kinds in turn.</summary>
    [MethodImpl(Callback.Optimised)]
    public static void AllocExisting(int kind, int first, Span<ulong> handles)
    {
        object[] targets = HandleTargets.All;
        for (int i = 0; i < handles.Length; i++)
        {
            handles[i] = Alloc(targets[first + i], kind < 0 ? KindOf(first + i) : (GCHandleType)kind);
        }
    }

    [MethodImpl(Callback.Optimised)]
    public static HandleCensus TakeCensus(int first, Span<ulong> handles)
    {
        HandleCensus census = default;
        for (int i = 0; i < handles.Length; i++)
        {
            if (handles[i] == 0)
            {
                continue;
            }

            census.allocated++;
            object? target = HandleOf(handles[i]).Target;
            if (target is not null)
            {
                census.has_target++;
                census.wrong_targets += target is int number && number == first + i ? 0u : 1u;
            }
            else if (KindOf(first + i) is GCHandleType.Normal or GCHandleType.Pinned)
            {
                census.normal_reclaimed++;
            }
        }

        return census;
    }

    [MethodImpl(Callback.Optimised)]
    public static uint Free(int stride, Span<ulong> handles)
    {
        uint freed = 0;
        for (int i = 0; i < handles.Length; i += stride)
        {
            if (handles[i] != 0)
            {
                HandleOf(handles[i]).Free();
                handles[i] = 0;
                freed++;
            }
        }

        return freed;
    }

    private static GCHandleType KindOf(int number) => (GCHandleType)(number & 3);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static ulong Alloc(object target, GCHandleType kind) => (nuint)(nint)GCHandle.ToIntPtr(GCHandle.Alloc(target, kind));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static GCHandle HandleOf(ulong handle) => GCHandle.FromIntPtr((nint)(nuint)handle);
}
