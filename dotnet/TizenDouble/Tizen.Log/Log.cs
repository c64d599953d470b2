using System;

namespace Tizen;

public class Log
{
    private Log()
    {
    }

    public static void Error(string tag, string message, string file = "", string func = "", int line = 0) =>
        Console.Error.WriteLine($"E/{tag}: {message}");
}
