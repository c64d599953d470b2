using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace GcTest.Trees;

// The fields of the larger classes only give them their size.
#pragma warning disable CS0649

/// <summary>Class 0, and every tree's root.</summary>
internal class Node
{
    public const int Classes = 6;

    public Node? Left;
    public Node? Right;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static Node OfClass(int sizeClass) => sizeClass switch
    {
        0 => new Node(),
        1 => new Node1(),
        2 => new Node2(),
        3 => new Node3(),
        4 => new Node4(),
        _ => new Node5(),
    };

    /// <summary>Whether Right follows Left in memory, as <see cref="Child"/> needs.</summary>
    public bool ChildrenAreAdjacent() =>
        MemoryMarshal.CreateSpan(ref Left, 2).Overlaps(MemoryMarshal.CreateSpan(ref Right, 1), out int offset) && offset == 1;

    /// <summary>Left for an even <paramref name="side"/>, else right, without a branch that would be mispredicted.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ref Node? Child(uint side) => ref MemoryMarshal.CreateSpan(ref Left, 2)[(int)(side & 1)];
}

internal sealed class Node1 : Node
{
    public long A;
}

internal sealed class Node2 : Node
{
    public long A, B, C;
}

internal sealed class Node3 : Node
{
    public TenFields A;
}

internal sealed class Node4 : Node
{
    public TenFields A, B;
    public long C, D;
}

internal sealed class Node5 : Node
{
    public TenFields A, B, C, D;
}

internal struct TenFields
{
    public long A, B, C, D, E, F, G, H, I, J;
}
