using System;
using System.Runtime.CompilerServices;

namespace GcTest.Trees;

/// <summary>What one object adds to the runtime's count of allocated bytes.</summary>
/// <remarks>
/// On 32-bit ARM, an object with a long field gets 12 bytes of filler before it unless its address is a
/// multiple of 8. Most nodes leave the next address unaligned, so nearly all get the filler. One object
/// measured alone can miss it; a run of them cannot.
/// </remarks>
internal static class ObjectSize
{
    private const int RunLength = 256;
    private const int Tries = 3;

    /// <summary>Every size is a multiple of this, on every runtime.</summary>
    private const int Unit = 4;

    /// <summary>Classes below <see cref="Node.Classes"/> are nodes; the next is an empty array.</summary>
    public static ulong Measure(int sizeClass) => Measure(sizeClass, Allocate, GC.GetAllocatedBytesForCurrentThread);

    /// <summary>The mean of a run. It takes the least of a few, since a first use or a collection can add to one.</summary>
    public static ulong Measure(int sizeClass, Func<int, object?> allocate, Func<long> allocatedBytes)
    {
        long least = long.MaxValue;
        for (int attempt = 0; attempt < Tries; attempt++)
        {
            long before = allocatedBytes();
            for (int made = 0; made < RunLength; made++)
            {
                _ = allocate(sizeClass);
            }

            least = Math.Min(least, allocatedBytes() - before);
        }

        return Unit * (ulong)Math.Round((double)least / (RunLength * Unit));
    }

    // Not inlined, so that the JIT cannot put the object on the stack.
    [MethodImpl(MethodImplOptions.NoInlining)]
    private static object Allocate(int sizeClass) =>
        sizeClass < Node.Classes ? Node.OfClass(sizeClass) : new byte[sizeClass - Node.Classes];
}
