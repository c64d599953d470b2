namespace GcTest.Planted;

/// <summary>The healthy part: each request makes about a kilobyte of garbage, and computes a little.</summary>
internal static class Service
{
    private static Order? _latest;

    public static void Serve(int request)
    {
        // Stored in a field, so that the compiler cannot skip the allocation or the sum.
        _latest = new Order(request, 900);
        foreach (byte part in _latest.Body)
        {
            _latest.Sum = (_latest.Sum * 31) + part;
        }
    }
}

internal sealed class Order(int id, int bytes)
{
    public byte[] Body { get; } = new byte[bytes];

    public long Sum { get; set; } = id;

    public Order? Next { get; set; }
}
