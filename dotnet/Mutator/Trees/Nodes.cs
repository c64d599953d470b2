using System.Runtime.CompilerServices;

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
